package progress

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// Conclude judges a run that has stopped and gives its account.
func Conclude(s *run.State, now time.Time) api.Result {
	Return(s, now)
	if s.Rehearsal != nil {
		s.Findings.Add(s.Rehearsal.Findings...)
		s.Rehearsal.Findings = nil
	}
	if s.Crash != nil && !s.Completed { // once every member is verified, only ANALYZE is left to stop
		if request, err := api.ParseRequest(s.Input); err == nil { // it never got to read its input
			s.Request = request
		}
		s.Findings.Add(crashed(s))
	}
	outcome := Judge(s)
	noteGreen(s)
	s.Findings.Sort()
	db := s.Database
	r := api.Result{
		SchemaVersion: api.SchemaVersion, Outcome: outcome, Findings: append(api.Findings{}, s.Findings...),
		Database: cmp.Or(db.ID, s.Request.Database), ARN: db.ARN, Kind: db.Kind, Region: db.Region, Engine: db.Engine,
		FromVersion: s.Plan.From, TargetVersion: cmp.Or(s.Plan.To, s.Request.TargetVersion),
		Route: plan.Versions(s.Plan.Hops), PlanID: s.Plan.ID,
		Members: append([]database.Member{}, db.Members...), Steps: append([]api.Step{}, s.Plan.Steps...),
		Created: append([]api.Created{}, s.Created...), Restore: s.Restore, Outage: outage(s), Rehearsal: s.Rehearsal, Approval: s.Approval, Alarms: s.Alarms,
		Execution: s.Execution.Name, StartedAt: s.StartedAt, FinishedAt: now,
	}
	if len(db.Members) > 0 {
		r.Version = db.Lowest()
	}
	for i := range r.Steps {
		r.Steps[i].Watch = api.Watch{}
	}
	// While RDS is at work, today's values would be tomorrow's downgrade.
	settled := len(db.Members) > 0 && !atWork(s)
	if outcome == api.Upgraded || outcome == api.Unfinished && settled || s.Findings.Has(api.AlreadyPastTarget) && outcome == api.Unchanged {
		r.HandBack = plan.HandBack(db, s.Plan)
	}
	r.Summary = summary(s, r)
	return r
}

func crashed(s *run.State) api.Finding {
	again := "Run the same request again: it reads the live state and carries on."
	if s.Crash.Error == run.Aborted {
		return api.Block(api.CancelledByPerson, s.Request.Database, "The run was stopped from outside. That stops nothing that RDS has accepted.", again)
	}
	// A function's error comes as JSON. Any other cause is plain text, or empty.
	var lambdaError struct {
		Message string `json:"errorMessage"`
	}
	if json.Unmarshal([]byte(s.Crash.Cause), &lambdaError) != nil {
		lambdaError.Message = s.Crash.Cause
	}
	return api.Block(api.StepCrashed, s.Request.Database,
		fmt.Sprintf("A step failed for good (%s): %.500s.", s.Crash.Error, cmp.Or(lambdaError.Message, "no cause was given")), again)
}

func atWork(s *run.State) bool {
	return unknown(s) || slices.ContainsFunc(s.Database.Members, database.Member.Upgrading)
}

func summary(s *run.State, r api.Result) string {
	cause := ""
	if r.Findings.Blocked() {
		cause = " " + r.Findings[0].Summary
	}
	switch r.Outcome {
	case api.Unchanged:
		return fmt.Sprintf("%s is on %s. There is nothing to do.", r.Database, r.Version)
	case api.Planned:
		if len(r.Route) == 0 {
			return fmt.Sprintf("%s is on %s, and is owed its groups from an earlier run.", r.Database, r.Version)
		}
		if r.Rehearsal != nil {
			return fmt.Sprintf("A copy of %s went from %s to %s. The database itself was not changed.", r.Database, r.FromVersion, r.TargetVersion)
		}
		return fmt.Sprintf("%s can go from %s to %s. Nothing was changed.", r.Database, r.FromVersion, r.TargetVersion)
	case api.Upgraded:
		return fmt.Sprintf("%s is on %s, read back on every cluster and instance.", r.Database, r.Version)
	case api.Failed:
		return fmt.Sprintf("%s is still on %s.%s", r.Database, r.Version, cause)
	case api.Unfinished:
		caveat := ""
		if atWork(s) {
			caveat = ", and RDS may still be at work"
		}
		return fmt.Sprintf("A person is needed: %s%s.%s", cmp.Or(Standing(s.Database), "the state of "+r.Database+" is unknown"), caveat, cause)
	case api.Cancelled, api.Refused:
	}
	return "No database was modified." + cause
}
