package simulator

import (
	"cmp"
	"time"
)

// An attempt is one database's upgrade, from acceptance to its end.
type attempt struct {
	db     *database
	to     *engineVersion
	groups groupChoice
	// via names what took the database along, if it was not asked directly.
	via   string
	takes time.Duration
	fault UpgradeFault
	// then runs after a success, and ended after any end.
	then, ended func()
	record      *Upgrade
	// verdict is the real upgrade of a live database. Those that RDS upgrades along with it share its fate.
	verdict *job
	// reconnect lets clients reach a live database again.
	reconnect func()
}

// How long a failure takes, unless the scenario says otherwise.
const (
	rollbackTakes       = 2 * time.Minute
	hiddenRollbackTakes = 2 * time.Second
)

// A groupChoice is the groups sent with an upgrade. On a major, each that is
// nil gives way to the new family's default.
type groupChoice struct{ own, members, options *group }

// launch sets off an upgrade, and that of the replicas which RDS takes along.
func (r *RDS) launch(db *database, to *engineVersion, groups groupChoice, lag time.Duration) *attempt {
	lead := r.newAttempt(db, to, "", r.builtInFault(db, to))
	lead.groups = groups
	if lead.fault.Outcome == Succeeded || lead.fault.Outcome == Running {
		r.takeReplicasAlong(lead, lag)
	}
	r.run(lead, lag)
	return lead
}

// launchGlobal upgrades all members at once.
func (r *RDS) launchGlobal(g *global, to *engineVersion, lag time.Duration, doom *UpgradeFault) {
	var attempts []*attempt
	for _, db := range where(g.members, func(db *database) bool { return below(db.version, to.name()) }) {
		attempts = append(attempts, r.newAttempt(db, to, g.id, pick(db.writer, doom, nil)))
	}
	r.runTogether(attempts, lag)
}

// runTogether rolls all attempts back if one of them is.
func (r *RDS) runTogether(attempts []*attempt, lag time.Duration) {
	failed := first(attempts, func(a *attempt) bool { return a.fault.Outcome == RolledBack || a.fault.Outcome == NeverStarted })
	verdict := cmp.Or(mapped(attempts, func(a *attempt) *job { return a.verdict })...)
	for _, a := range attempts {
		a.verdict = verdict
		if failed != nil && a != failed {
			a.fault = UpgradeFault{Outcome: failed.fault.Outcome, Hidden: failed.fault.Hidden}
			a.takes = failed.takes
		}
		r.run(a, lag)
	}
}

// newAttempt settles an upgrade's fate: the scenario's fault, else the given
// one, else success.
func (r *RDS) newAttempt(db *database, to *engineVersion, via string, doom *UpgradeFault) *attempt {
	major := to.Major != r.versionOf(db).Major
	a := &attempt{
		db: db, to: to, via: via,
		fault: *cmp.Or(r.upgradeFault(db, to.name()), doom, &UpgradeFault{Outcome: Succeeded}),
		record: &Upgrade{
			Resource: db.id, Region: db.region, From: db.version, To: to.name(), Major: major,
			Via: via, CopyOf: db.copyOf(), Accepted: r.now, Outcome: Running,
		},
	}
	timing := r.scenario.Timing
	usual := db.upgradeTakes.or(pick(major, timing.Major.or(15*time.Minute), timing.Minor.or(5*time.Minute)))
	if a.fault.Outcome == RolledBack {
		usual = pick(a.fault.Hidden, hiddenRollbackTakes, rollbackTakes)
	}
	if db.machine != nil && a.fault.Outcome == Succeeded {
		a.verdict = new(job)
	}
	a.takes = a.fault.After.or(usual)
	return a
}

func (r *RDS) run(a *attempt, lag time.Duration) {
	r.upgrades = append(r.upgrades, a.record)
	a.db.attempt, a.db.pendingGroups = a, groupChoice{}
	a.db.pending.Version = a.to.name()
	if a.fault.Outcome == NeverStarted {
		r.after(lag, func() { r.fail(a) })
		return
	}
	r.afterJob(lag, r.precheck(a), func() { r.begin(a) })
}

func (r *RDS) begin(a *attempt) {
	a.db.past = append(a.db.past, pastVersion{r.now, a.db.version})
	a.record.Start = r.now
	if r.switches.PendingClearsAtStart {
		a.db.pending.Version = ""
	}
	if a.takesDown() {
		a.reconnect = a.db.machine.cutOff()
	}
	if !a.fault.Hidden {
		for _, db := range a.db.withMembers() {
			db.setStatus(r.upgradingStatus())
		}
		r.takeUpgradeSnapshot(a)
	}
	r.narrateStart(a)
	switch work := r.upgradeServer(a); {
	case a.fault.Outcome == Running:
	case a.fault.Outcome != Succeeded:
		r.afterJob(a.takes, work, func() { r.fail(a) })
	case a.verdict == nil:
		r.after(a.takes, func() { r.finish(a) })
	default:
		r.afterJob(min(a.takes, rollbackTakes), a.verdict, func() { r.followVerdict(a) })
	}
}

// followVerdict rolls an attempt back if the real upgrade has failed, and otherwise lets it take its time.
func (r *RDS) followVerdict(a *attempt) {
	if a.verdict.failure() != nil {
		a.fault.Outcome = RolledBack
		r.fail(a)
		return
	}
	r.after(a.record.Start.Add(a.takes).Sub(r.now), func() { r.finish(a) })
}

// finish ends the cluster's upgrade first, and then each instance's in turn.
func (r *RDS) finish(a *attempt) {
	db := a.db
	db.pending.Version = ""
	r.arrive(a, db, a.groups.own)
	r.narrateSuccess(a)
	lag := r.scenario.Timing.instanceLag()
	for i, member := range db.members {
		r.after(time.Duration(i+1)*lag, func() { r.arrive(a, member, a.groups.members) })
	}
	r.after(time.Duration(len(db.members))*lag, func() {
		r.close(a)
		if a.then != nil {
			a.then()
		}
	})
}

// arrive puts one cluster or instance on the new version, with its new groups.
func (r *RDS) arrive(a *attempt, db *database, chosen *group) {
	db.version = a.to.name()
	db.setStatus(statusAvailable)
	if a.record.Major {
		db.group = r.groupAfter(a, db, chosen)
		if db.kind == KindInstance {
			db.options = cmp.Or(a.groups.options, r.defaultGroup(KindOptionGroup, db.region, a.to))
		}
	}
	// The restart applies whatever was waiting for one.
	after := func(g *group) string {
		return pick(a.record.Major && g.custom() && r.switches.RebootAfterMajor, pendingReboot, inSync)
	}
	if db.kind == KindInstance {
		db.applyStatus = after(db.group)
	}
	if db.cluster != nil {
		db.clusterApplyStatus = after(db.cluster.group)
	}
}

// groupAfter is the parameter group that a major leaves on a cluster or an instance.
func (r *RDS) groupAfter(a *attempt, db *database, chosen *group) *group {
	if chosen == nil && r.switches.ReplicaGroupRegenerated && db.engine == postgres && db.source != nil && db.origin == nil && db.group.custom() {
		return r.addGroup(KindParameterGroup, db.region, db.id+"-"+a.to.Family+"-upgrade", a.to)
	}
	return cmp.Or(chosen, r.defaultGroup(parameterKind(db.kind), db.region, a.to))
}

func (r *RDS) fail(a *attempt) {
	status := statusAvailable
	if a.fault.Outcome == ReplicaBroken {
		status, a.db.replication = "incompatible-restore", terminated
	}
	if !a.record.Start.IsZero() && !a.fault.Hidden || a.fault.Status != "" {
		for _, db := range a.db.withMembers() {
			db.setStatus(cmp.Or(a.fault.Status, status))
		}
	}
	a.db.pending.Version = pick(r.switches.PendingSurvivesFailure, a.to.name(), "")
	r.narrateFailure(a)
	r.close(a)
}

func (r *RDS) close(a *attempt) {
	a.db.attempt = nil
	a.record.End, a.record.Outcome = r.now, a.fault.Outcome
	if a.reconnect != nil {
		a.reconnect()
	}
	if a.ended != nil {
		a.ended()
	}
}
