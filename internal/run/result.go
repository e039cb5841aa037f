package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Result gives the account of a run that has stopped, and whose trial has been ended.
func (s *State) Result(v Verdict, now time.Time) api.Result {
	s = s.settled(v)
	return s.account(s.outcome(v), v, now)
}

// Proposal gives the account of a run's plan, for those who are asked to approve it.
func (s *State) Proposal(now time.Time) api.Result {
	return s.settled(Verdict{}).account(api.Planned, Verdict{}, now)
}

// settled returns a copy of the state in which production has every finding that the ending calls for.
func (s *State) settled(v Verdict) *State {
	last := *s
	j := &last.Production
	j.Findings, j.Plan.Steps = slices.Clone(j.Findings), slices.Clone(j.Plan.Steps)
	if s.Rehearsal != nil {
		last.Rehearsal = new(*s.Rehearsal)
		j.Findings.Add(s.Rehearsal.Findings...)
		last.Rehearsal.Findings = nil
	}
	if j.Status != Completed { // once every member is verified, only ANALYZE is left to stop
		j.Findings.Add(s.crashFindings()...)
	}
	j.Findings.Add(j.audit()...)
	for _, step := range j.Steps(api.Analyze) {
		if j.Status == Completed && step.Status != api.StepDone { // the upgrade itself stands
			step.Status = api.StepFailed
			j.Findings.Add(api.Warn(api.AnalyzeIncomplete, step.Member.ID,
				"ANALYZE did not finish, so queries may be slow: "+cmp.Or(s.Analysis.Trouble, "it ran out of time, or was stopped")+".",
				"Run it now:\nstepup finish --dsn DSN"))
		}
	}
	j.Findings.Add(v.Findings...)
	j.Findings.Sort()
	return &last
}

func (s *State) account(outcome api.Outcome, v Verdict, now time.Time) api.Result {
	j, request := &s.Production, s.asked()
	db := j.Database
	r := api.Result{
		SchemaVersion: api.SchemaVersion, Outcome: outcome, Findings: append(api.Findings{}, j.Findings...),
		Database: cmp.Or(db.ID, request.Database), ARN: db.ARN, Kind: db.Kind, Region: db.Region, Engine: db.Engine,
		FromVersion: j.Plan.From, TargetVersion: cmp.Or(j.Plan.To, request.TargetVersion), Route: plan.Versions(j.Plan.Hops), PlanID: j.Plan.ID,
		Members: append([]database.Member{}, db.Members...), Steps: append([]api.Step{}, j.Plan.Steps...), Created: s.created(outcome),
		Outage: api.Outage{InPlaceSeconds: v.InPlaceSeconds}, Rehearsal: s.Rehearsal,
		Approval: s.Gates.Approval, Alarms: s.Gates.Alarms, Execution: s.Execution.Name, StartedAt: cmp.Or(s.StartedAt, now), FinishedAt: now,
	}
	for i := range r.Steps {
		r.Steps[i].Watch = api.Watch{}
	}
	if s.Rehearsal != nil && s.Rehearsal.Passed {
		r.Outage.InPlaceSeconds = OutageSeconds(s.Rehearsal.Hops)
	}
	atWork := v.AtWork || slices.ContainsFunc(db.Members, database.Member.Upgrading)
	if len(db.Members) > 0 {
		r.Version, r.Outage.Seconds = db.Lowest(), OutageSeconds(j.Timings())
		if s.primaryTouched(v) {
			r.Restore = s.Snapshot.Restore
		}
		moved := len(j.Plan.Owed) > 0 || slices.ContainsFunc(db.Nodes(), func(n database.Node) bool { return n.Version != j.Plan.From })
		// While RDS is at work, today's values would be tomorrow's downgrade.
		if outcome == api.Upgraded || outcome == api.Unfinished && !atWork && moved || outcome == api.Unchanged && j.Findings.Has(api.AlreadyPastTarget) {
			r.HandBack = plan.HandBack(db, j.Plan)
		}
	}
	r.Summary = summary(r, db, atWork)
	return r
}

// created lists what the run has left, without a command that deletes a group which the database uses or still needs.
func (s *State) created(outcome api.Outcome) []api.Created {
	j := &s.Production
	needed := j.Database.Attachments()
	if outcome == api.Unfinished {
		needed = append(needed, j.Plan.Owed...)
		for _, hop := range j.Plan.Hops {
			needed = append(needed, hop.Groups...)
		}
	}
	created := append([]api.Created{}, s.Created...)
	for i, c := range created {
		if slices.ContainsFunc(needed, func(a database.Attachment) bool { return plan.CreatedGroup(a.Group) == c }) {
			created[i].Remove = ""
		}
	}
	return created
}

// primaryTouched reports whether the primary may have changed since its snapshot. If it has not, a restore would only lose writes.
func (s *State) primaryTouched(v Verdict) bool {
	j := &s.Production
	primary := j.Database.Primary()
	return primary.Version != s.Snapshot.Version || primary.Upgrading() || s.Crash != nil && v.AtWork ||
		slices.ContainsFunc(j.Plan.Steps, func(step api.Step) bool {
			sent := step.Status.InFlight() || step.Status == api.StepDone || step.Status == api.StepFailed
			return sent && step.Outage && (step.Member.ARN == primary.ARN || step.Call == api.ModifyGlobalCluster)
		})
}

// asked returns the request, also for a run that never got to read its input.
func (s *State) asked() api.Request {
	if request, err := api.ParseRequest(s.Input); err == nil {
		return request
	}
	return s.Request
}

func summary(r api.Result, db database.Database, atWork bool) string {
	cause := ""
	if r.Findings.Blocked() {
		cause = " " + r.Findings[0].Summary
	}
	switch r.Outcome {
	case api.Unchanged:
		return fmt.Sprintf("%s is on %s. There is nothing to do.", r.Database, r.Version)
	case api.Planned:
		if len(r.Route) == 0 {
			return fmt.Sprintf("%s is on %s, but an earlier run did not finish attaching its parameter or option groups.", r.Database, r.Version)
		}
		if r.Rehearsal != nil {
			return fmt.Sprintf("A copy of %s went from %s to %s. The database itself was not changed.", r.Database, r.FromVersion, r.TargetVersion)
		}
		return fmt.Sprintf("%s can go from %s to %s. Nothing was changed.", r.Database, r.FromVersion, r.TargetVersion)
	case api.Upgraded, api.Reverted:
		return fmt.Sprintf("%s is on %s, read back on every cluster and instance.", r.Database, r.Version)
	case api.Failed:
		return fmt.Sprintf("%s is still on %s.%s", r.Database, r.Version, cause)
	case api.Unfinished:
		standing := cmp.Or(db.Standing(), "the state of "+r.Database+" is unknown")
		if atWork {
			return fmt.Sprintf("This needs your attention: %s, and RDS may still be working on it.%s", standing, cause)
		}
		return fmt.Sprintf("This needs your attention: %s.%s", standing, cause)
	case api.Cancelled, api.Refused:
	}
	return "No database was modified." + cause
}
