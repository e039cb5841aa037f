package acceptance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/rehearsal"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	rehearseFirst = "rehearse: first"
	rehearseOnly  = "rehearse: only"
	guarded       = "deletionProtection: true, access: {subnetGroup: private, securityGroups: [sg-app], kmsKey: key, public: true}"
	// slotsInTheData fails every upgrade of the data of "app".
	slotsInTheData = `faults:
  upgrades:
    - database: app
      logs:
        - name: error/pg_upgrade_precheck.log
          text: |
            Upgrade could not be run on {date}
            The instance could not be upgraded from {from}.R1 to {to}.R1 because of following reasons.
            - The instance could not be upgraded because it has one or more logical replication slots. Please drop all logical replication slots and try again.
`
)

// copiesAndGreens returns the copies and greens that exist once RDS has finished deleting.
func (a account) copiesAndGreens() []simulator.DatabaseState {
	a.wait(10 * time.Minute)
	return where(a.RDS.Databases(), func(db simulator.DatabaseState) bool { return db.CreatedBy != "" && !db.Promoted })
}

func (a account) wantNoCopyOrGreen() {
	a.t.Helper()
	equal(a.t, a.copiesAndGreens(), nil)
	equal(a.t, where(a.RDS.Snapshots(), func(s simulator.SnapshotState) bool { return strings.Contains(s.ID, api.CopyPrefix) }), nil)
}

// rehearsed lists the versions that the copies were taken to.
func (a account) rehearsed() []string {
	var versions []string
	for _, u := range a.RDS.Upgrades() {
		if u.CopyOf != "" {
			versions = append(versions, u.To)
		}
	}
	return versions
}

// cleanedUp checks the copy's route, and that nothing of it is left or listed.
func cleanedUp(route ...string) func(*testing.T, execution) {
	return func(t *testing.T, r execution) {
		equal(t, r.rehearsed(), route)
		r.wantNoCopyOrGreen()
		equal(t, where(r.Created, func(c api.Created) bool { return c.Kind == "copy" }), nil)
		r.wantFree()
	}
}

func (r execution) listedCopy() string {
	return where(r.Created, func(c api.Created) bool { return c.Kind == "copy" })[0].Name
}

func (a account) sweep() []string { return must(rehearsal.Sweep(a.t.Context(), a.Workflow)) }

func (a account) sdk() *rds.Client {
	return rds.NewFromConfig(local.SimulatedConfig(simulator.Scenario{}, a.RDS))
}

func lostOnce(actions ...string) string {
	lines := list("faults:", "  calls:")
	for _, action := range actions {
		lines = append(lines, "    - {kind: lost-reply, count: 1, action: "+action+"}")
	}
	return strings.Join(lines, "\n")
}

func TestRehearsal(t *testing.T) {
	first, only := to("16.8", major, rehearseFirst), to("16.8", major, rehearseOnly)
	tell(t, map[string]story{
		"an instance": {
			account: postgres, request: first, sent: list("ModifyDBInstance app 16.8"), findings: list("info rehearsal-limits slots"), then: cleanedUp("16.8"),
		},
		"a cluster with its settings": {
			account: tunedAurora + "behaviour: {newGroupDelay: 4m, rebootAfterMajor: true, clusterOutlivesInstances: true}", request: first,
			sent: list("ModifyDBCluster app 16.8"),
			then: func(t *testing.T, r execution) {
				cleanedUp("16.8")(t, r)
				r.wantSettings("app-2", "work_mem", "65536")
			},
		},
		"a global database copies its primary": {
			account: tunedGlobal, request: first, sent: list("ModifyGlobalCluster app 16.8"), findings: list("info rehearsal-limits regions"),
			then: func(t *testing.T, r execution) {
				cleanedUp("16.8")(t, r)
				r.wantGlobalTuned()
			},
		},
		"several hops": {
			account: twoHops, request: to("8.4.7", major, rehearseOnly), outcome: api.Planned,
			then: func(t *testing.T, r execution) {
				cleanedUp(r.Route...)(t, r)
				equal(t, len(r.Rehearsal.Hops), 2)
			},
		},
		"an option group": {
			account: mysql("optionGroup: audit") + "optionGroups: [{name: audit, options: [{name: MARIADB_AUDIT_PLUGIN}]}]",
			request: to("8.4.7", major, rehearseFirst), sent: list("ModifyDBInstance app 8.4.7"), then: cleanedUp("8.4.7"),
		},
		"no backups":            {account: instance("backupRetention: 0"), request: only, outcome: api.Planned, then: cleanedUp("16.8")},
		"serverless":            {account: cluster("serverlessV2: {min: 2, max: 8}"), request: only, outcome: api.Planned, then: cleanedUp("16.8")},
		"a Multi-AZ DB cluster": {account: "clusters: [{id: app, engine: postgres, version: '15.10'}]", request: only, outcome: api.Planned, then: cleanedUp("16.8")},
		"a dry run makes no copy": {
			account: aurora, request: to("16.8", major, rehearseFirst, dryRun), outcome: api.Planned, then: wroteNothing,
		},
		"a failure on the copy": {
			account: aurora + slotsInTheData, request: first, outcome: api.Refused,
			findings: list("blocker logical-replication-slots", "blocker rehearsal-failed"), then: cleanedUp("16.8"),
		},
		"a failure that only the real one has": {
			account: aurora + slotsInTheData + "      only: original", request: first, outcome: api.Failed, sent: list("ModifyDBCluster app 16.8"),
			findings: list("blocker logical-replication-slots", "info rehearsal-limits slots"), then: cleanedUp("16.8"),
		},
		"hours, then out of storage": {
			account: postgres + "faults: {upgrades: [{database: app, after: 6h, reason: The instance ran out of storage.}]}", request: first,
			outcome: api.Refused, findings: list("blocker rehearsal-failed"), then: cleanedUp("16.8"),
		},
		"longer than maxOutage": {
			account: cluster("upgradeTakes: 40m"), request: to("16.8", major, rehearseFirst, "maxOutage: 30m"), outcome: api.Refused,
			findings: list("blocker outage-too-long 30m"), then: cleanedUp("16.8"),
		},
		"longer than the window": {
			account: cluster("upgradeTakes: 40m"), request: to("16.8", major, rehearseFirst, "window: 03:00-03:30 UTC"), outcome: api.Refused,
			findings: list("blocker outage-too-long window"), then: lasting(0, 2*time.Hour),
		},
		"no room for a copy": {
			account: aurora + "quotas: {DBInstances: {max: 2}}", request: first, outcome: api.Refused,
			findings: list("blocker quota-reached DBInstances"), then: wroteNothing,
		},
		"no room for a copy of a database without backups": {
			account: instance("backupRetention: 0") + "quotas: {DBInstances: {max: 1}}", request: first, outcome: api.Refused, then: cleanedUp(),
		},
		"its snapshot fails": {
			account: instance("backupRetention: 0") + "behaviour: {snapshotsFail: true}", request: first, outcome: api.Refused,
			findings: list("blocker snapshot-failed"), then: cleanedUp(),
		},
		"RDS upgrades the database first": {
			account: cluster("upgrading: {to: '16.8'}"), request: only, outcome: api.Planned, then: cleanedUp(),
		},
		"lost replies": {
			account: aurora + lostOnce("RestoreDBClusterToPointInTime", "CreateDBInstance", "ModifyDBCluster", "DeleteDBInstance", "DeleteDBCluster", "DeleteDBClusterSnapshot"),
			request: only, outcome: api.Planned, then: cleanedUp("16.8"),
		},
		"a copy that cannot be deleted is reported": {
			account: postgres + "faults: {calls: [{kind: access-denied, action: DeleteDBInstance}]}", request: only, outcome: api.Planned,
			findings: list("warning copy-kept billed"), then: func(t *testing.T, r execution) { equal(t, r.listedCopy(), r.copiesAndGreens()[0].ID) },
		},
	})
}

func TestCopyIsLikeItsSourceAndNeverPublic(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"clone":    cluster("class: db.r6g.xlarge, parameterGroup: own, instanceParameterGroup: own, " + guarded),
		"restore":  instance("class: db.m5.xlarge, parameterGroup: own, " + guarded),
		"snapshot": instance("class: db.m5.xlarge, parameterGroup: own, backupRetention: 0, " + guarded),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, parse(t, text))
			r := a.run(to("15.12", rehearseOnly, "keepCopyFor: 4h")).want(api.Planned, "info copy-kept")
			copies := a.copiesAndGreens()
			equal(t, len(copies), len(r.membersInTruth()))
			for i, source := range r.membersInTruth() {
				c := copies[i]
				source.Access.Public = false
				equal(t, c.Access, source.Access)
				equal(t, list(c.Class, c.Tags[api.CopyTag], c.Version), list(source.Class, r.ARN, "15.12"))
				if source.Parent == "" {
					a.wantSettings(c.ID, "max_logical_replication_workers", "0")
				} else {
					equal(t, c.ParameterGroup, "own")
				}
				equal(t, c.Clone, c.Kind == simulator.KindCluster)
			}
			equal(t, a.sweep(), nil)
			a.wait(4 * time.Hour)
			equal(t, a.sweep(), list(copies[0].ID))
			a.wantNoCopyOrGreen()
		})
	}
}

func TestRehearsalMeasuresTheOutage(t *testing.T) {
	t.Parallel()
	r := open(t, builtIn("rehearsal")).run(builtIn("rehearsal").Request).want(api.Upgraded)
	for _, seconds := range []int{r.Rehearsal.Hops[0].OutageSeconds, r.Outage.InPlaceSeconds, r.Outage.Seconds} {
		if seconds < 18*60 || seconds > 21*60 {
			t.Errorf("an upgrade of 18 minutes is given as %d seconds: %+v", seconds, r.Outage)
		}
	}
}

func TestRehearsalOnlyLeavesOwedGroupsAlone(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, tunedGlobal))
	a.runUntil(to("16.8", major), entering("RestoreSettings")).want(api.Unfinished)
	wroteNothing(t, a.run(to("16.8", major, rehearseOnly)).want(api.Planned))
}

func TestCancelRemovesTheCopy(t *testing.T) {
	t.Parallel()
	for _, text := range list(aurora, postgres) {
		for _, state := range list("WaitForCopy", "Prepare", "PollStatus") {
			a := open(t, parse(t, text+"behaviour: {creatingUndeletable: true}"))
			cancelled := false
			a.runUntil(to("16.8", major, rehearseFirst), func(r execution) bool {
				copied := slices.ContainsFunc(a.RDS.Databases(), func(db simulator.DatabaseState) bool { return db.CopyOf != "" })
				if copied && !cancelled && entering(state)(r) {
					cancelled = true
					a.cancel()
				}
				return false
			}).want(api.Cancelled)
			a.wantNoCopyOrGreen()
		}
	}
}

func TestSweepRemovesWhatAnAbortLeft(t *testing.T) {
	t.Parallel()
	for _, state := range list("WaitForCopy", "PollStatus", "CheckUpgradeLogs") {
		a := open(t, parse(t, aurora))
		r := a.runUntil(to("16.8", major, rehearseFirst), func(r execution) bool {
			equal(t, a.sweep(), nil) // not from under a live run
			return entering(state)(r) && len(a.accepted("RestoreDBClusterToPointInTime")) > 0
		}).want(api.Cancelled)
		a.wait(time.Hour)
		equal(t, a.sweep(), list(r.listedCopy()))
		a.wantNoCopyOrGreen()
		equal(t, a.sweep(), nil)
	}
}

func TestRerunRemovesTheCopyOfAnAbortedRun(t *testing.T) {
	t.Parallel()
	a, request := open(t, parse(t, aurora)), to("16.8", major, rehearseFirst)
	a.runUntil(request, entering("PollStatus"))
	a.run(request).want(api.Upgraded)
	a.wantNoCopyOrGreen()
}

func TestSweepNeedsBothTheNameAndTheTag(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, aurora+`instances:
  - {id: stepup-copy-mine, engine: postgres, version: "15.10"}
  - {id: tagged, engine: postgres, version: "15.10", tags: {"stepup:copy-of": app}}`))
	kept := a.run(to("16.8", major, rehearseOnly, "keepCopyFor: 1h")).Rehearsal.Copy
	must(a.sdk().RemoveTagsFromResource(t.Context(), &rds.RemoveTagsFromResourceInput{ResourceName: &kept.ARN, TagKeys: list(api.CopyTag)}))
	a.wait(2 * time.Hour)
	if _, err := rehearsal.Sweep(t.Context(), a.Workflow); err == nil || !strings.Contains(err.Error(), api.CopyTag) {
		t.Errorf("got %v, want to be told of the missing tag", err)
	}
	equal(t, a.sweep(), nil) // told once
	equal(t, a.RDS.Deletions(), nil)
}

func TestSnapshotThatAPersonTookOfTheCopyStays(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, aurora))
	kept := a.run(to("16.8", major, rehearseOnly, "keepCopyFor: 1h")).Rehearsal.Copy
	must(a.sdk().CreateDBClusterSnapshot(t.Context(), &rds.CreateDBClusterSnapshotInput{DBClusterIdentifier: &kept.ID, DBClusterSnapshotIdentifier: new("mine")}))
	a.wait(2 * time.Hour)
	equal(t, a.sweep(), list(kept.ID))
	equal(t, slices.ContainsFunc(a.RDS.Snapshots(), func(s simulator.SnapshotState) bool { return s.ID == "mine" }), true)
	a.wantNoCopyOrGreen()
}
