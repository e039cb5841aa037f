package acceptance

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/version"
)

// checkPromises holds every run of every test to what is true of all runs.
func (r execution) checkPromises(aborted bool) {
	r.t.Helper()
	r.checkCalls()
	r.checkDeletions()
	equal(r.t, r.RDS.StrayWork(), nil)
	r.checkOutcome(aborted)
	for _, f := range r.Findings {
		if f.Code == "" || f.Summary == "" || f.Fix == "" {
			r.t.Errorf("a finding lacks its code, summary or fix: %+v", f)
		}
	}
	if aborted {
		return
	}
	if r.ending.Succeeded != r.Outcome.Succeeded() || r.Findings.Blocked() == r.Outcome.Succeeded() {
		r.t.Errorf("the outcome %s does not fit the execution's ending (%q) or the findings\n%s", r.Outcome, r.ending.Error, listing(r.Findings))
	}
	var cause api.Result
	if !r.ending.Succeeded && (json.Unmarshal([]byte(r.ending.Cause), &cause) != nil || cause.Outcome != r.Outcome) {
		r.t.Errorf("the execution failed with %s, and its cause is not the result: %.300s", r.ending.Error, r.ending.Cause)
	}
}

func (r execution) checkCalls() {
	r.t.Helper()
	for _, c := range r.calls {
		onlyTheDeployment := c.Action == "DeleteBlueGreenDeployment" && !c.Params.Has("DeleteTarget") && r.hasStep(api.ReadyOldBlue, api.Follow)
		if strings.HasPrefix(c.Action, "Delete") && !onlyTheDeployment && !r.usedCopyOrGreen() || strings.HasPrefix(c.Action, "Remove") || c.ErrorCode == "InvalidAction" {
			r.t.Errorf("%s was called", c.Action)
		}
		if len(c.SetOff) > 0 {
			r.t.Errorf("%s set off changes that someone else had queued: %v", c.Action, c.SetOff)
		}
	}
	for _, c := range r.upgradeCalls() {
		if c.Action != "ModifyGlobalCluster" && c.Params.Get("ApplyImmediately") != "true" || !strings.Contains(c.Params.Get("EngineVersion"), ".") {
			r.t.Errorf("an upgrade must carry a full version and apply at once: %s", c.Params.Encode())
		}
	}
}

func (r execution) usedCopyOrGreen() bool {
	return slices.ContainsFunc(r.Steps, func(s api.Step) bool {
		return (s.Action == api.Rehearse || s.Action == api.BuildGreen) && s.Status != api.StepPlanned
	})
}

func (r execution) hasStep(actions ...api.Action) bool {
	return slices.ContainsFunc(r.Steps, func(s api.Step) bool { return slices.Contains(actions, s.Action) })
}

// checkDeletions allows the deletion of copies and greens alone, and no command that would delete production.
func (r execution) checkDeletions() {
	r.t.Helper()
	for _, d := range r.RDS.Deletions() {
		if d.CreatedBy == "" && d.CopyOf == "" || d.Promoted {
			r.t.Errorf("%s deleted %s, which is the user's", d.Action, d.ID)
		}
	}
	advice := list(listing(r.Findings))
	for _, c := range r.Created {
		advice = append(advice, c.Remove)
	}
	for _, command := range deleteCommands.FindAllStringSubmatch(strings.Join(advice, "\n"), -1) {
		if slices.ContainsFunc(r.membersInTruth(), func(db simulator.DatabaseState) bool { return db.ID == command[1] }) {
			r.t.Errorf("the result says to run: %s", command[0])
		}
	}
}

var deleteCommands = regexp.MustCompile(`delete-(?:db-cluster|db-instance|global-cluster) .*?-identifier (\S+)`)

// checkOutcome holds the outcome against the databases as they really are.
func (r execution) checkOutcome(aborted bool) {
	r.t.Helper()
	switch r.Outcome {
	case api.Upgraded:
		for _, db := range r.membersInTruth() {
			healthy := db.Status == "available" || db.Status == "storage-optimization"
			if version.Compare(db.Version, r.TargetVersion) < 0 || !healthy || db.Pending.Version != "" || db.Replication == "terminated" {
				r.t.Errorf("upgraded to %s, yet RDS has %+v", r.TargetVersion, db)
			}
		}
	case api.Reverted:
		members := r.membersInTruth()
		if len(members) == 0 || slices.ContainsFunc(members, func(db simulator.DatabaseState) bool {
			return db.Version != r.TargetVersion || db.Status != "available"
		}) {
			r.t.Errorf("reverted to %s, yet RDS has %+v", r.TargetVersion, members)
		}
	case api.Failed:
		for _, db := range r.membersInTruth() {
			if db.Version != r.FromVersion || db.Status == "upgrading" {
				r.t.Errorf("failed, so as it began on %s, yet RDS has %+v", r.FromVersion, db)
			}
		}
	case api.Refused, api.Cancelled:
		if slices.ContainsFunc(r.upgradeCalls(), func(c simulator.Call) bool { return c.ErrorCode == "" }) {
			r.t.Errorf("%s, yet RDS accepted an upgrade: %v", r.Outcome, r.sent())
		}
	case api.Unchanged, api.Planned:
		if !r.usedCopyOrGreen() && (len(r.Created) == 0 || r.Outcome == api.Planned) { // RDS can overtake a run that has taken its snapshot
			wroteNothing(r.t, r)
		}
		equal(r.t, r.sent(), nil)
	case api.Unfinished:
		r.checkUnfinished(aborted)
	}
}

func (r execution) checkUnfinished(aborted bool) {
	r.t.Helper()
	// A run that is stopped in a step that sends upgrades cannot know whether one went out.
	couldNotKnow := aborted && slices.ContainsFunc(list("UpgradeSecondary", "UpgradePrimary", "BlueGreen"), func(state string) bool { return slices.Contains(r.states, state) })
	renaming := r.hasStep(api.SetAside) && slices.ContainsFunc(r.RDS.Calls(), func(c simulator.Call) bool {
		return c.ErrorCode == "" && (c.Params.Has("NewDBInstanceIdentifier") || c.Params.Has("NewDBClusterIdentifier"))
	})
	if !couldNotKnow && !renaming && !r.Findings.Has(api.WayBackLost) && !r.needsAPerson() {
		r.t.Errorf("unfinished, yet the job is done or nothing has changed: RDS has %+v", r.membersInTruth())
	}
}

// needsAPerson reports whether RDS is still at work, or has a member that is unhealthy, on another
// version than the rest, halfway along the route, or without its settings.
func (r execution) needsAPerson() bool {
	members := where(r.membersInTruth(), func(db simulator.DatabaseState) bool { return db.Kind != simulator.KindGlobalCluster })
	return slices.ContainsFunc(members, func(db simulator.DatabaseState) bool {
		atWork := slices.ContainsFunc(r.RDS.Upgrades(), func(u simulator.Upgrade) bool { return u.Resource == db.ID && u.Outcome == simulator.Running })
		unhealthy := db.Status != "available" || db.Replication == "terminated"
		halfway := db.Version != r.FromVersion && version.Compare(db.Version, r.TargetVersion) < 0
		return atWork || unhealthy || halfway || db.Version != members[0].Version || r.lacksItsSettings(db)
	})
}

// lacksItsSettings reports whether a member waits for a reboot, or has gone from a custom group to a default one.
func (r execution) lacksItsSettings(db simulator.DatabaseState) bool {
	isDefault := func(db simulator.DatabaseState) bool { return strings.HasPrefix(db.ParameterGroup, "default.") }
	return slices.ContainsFunc(r.before, func(was simulator.DatabaseState) bool {
		return was.ARN == db.ARN && (isDefault(db) && !isDefault(was) || db.ApplyStatus == "pending-reboot" && db.ParameterGroup != was.ParameterGroup)
	})
}

// membersInTruth follows the simulator's links from the database, not the result's list of members.
func (r execution) membersInTruth() []simulator.DatabaseState {
	all := r.RDS.Databases()
	members := where(all, func(db simulator.DatabaseState) bool { return db.ARN == r.ARN })
	for i := 0; i < len(members); i++ {
		above := members[i]
		members = append(members, where(all, func(db simulator.DatabaseState) bool {
			isGreen := db.CopyOf != "" && !db.Promoted
			return db.ID != above.ID && !isGreen && (db.Parent == above.ID && db.Kind != above.Kind || db.Source == above.ID)
		})...)
	}
	return members
}
