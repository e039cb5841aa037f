package progress

import (
	"cmp"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// Enter sets the real run aside, and puts a stand-in with its plan in hand. From here on the same
// states upgrade that. The gates are for the real database, so the stand-in has none.
func Enter(s *run.State, standIn database.Database, p plan.Plan) run.Stage {
	s.Aside = &run.Aside{Request: s.Request, Database: s.Database, Began: s.Began, Plan: s.Plan, Hop: s.Hop, Findings: s.Findings}
	s.Request = StandInRequest(s.Request)
	s.Database, s.Began, s.Plan, s.Hop, s.Findings = standIn, plan.Shape(standIn), p, p.Steps[0].Hop, nil
	Proceed(s)
	return run.ToPrepare
}

// StandInRequest returns the part of a request that holds for a stand-in.
func StandInRequest(r api.Request) api.Request {
	r.Gates, r.RehearsalOptions, r.Strategy, r.StartWithin = api.Gates{}, api.RehearsalOptions{}, "", nil
	return r
}

// leave takes the real run up again. It returns what the stand-in's run found, which has a blocker
// unless it reached the target, and its hops' times. Whatever befell a stand-in, the real database is as it began.
func leave(s *run.State, now time.Time) (api.Findings, []api.Timing) {
	if s.Crash != nil {
		s.Findings.Add(crashed(s))
	}
	Judge(s)
	found, timings, aside := s.Findings, Timings(s.Plan, s.Database), s.Aside
	s.Request, s.Database, s.Began, s.Plan, s.Hop, s.Findings = aside.Request, aside.Database, aside.Began, aside.Plan, aside.Hop, aside.Findings
	s.Aside, s.Crash, s.Acted, s.Prepared, s.Completed, s.Next = nil, nil, nil, false, false, run.ToReport
	s.ChangedAt, s.Paused = time.Time{}, now.Sub(s.StartedAt)
	Proceed(s)
	return found, timings
}

// Return takes the real run up again if a stand-in is in hand, and draws the lessons.
func Return(s *run.State, now time.Time) {
	if s.Aside == nil {
		return
	}
	found, timings := leave(s, now)
	if s.Tidy == run.ToRehearse {
		s.Rehearsal.Hops = timings
		EndRehearsal(s, found, now)
		return
	}
	s.Findings.Add(found...)
	s.Green.Hops, s.Green.Finished = timings, !found.Blocked()
	keptWaiting := found.Blockers().Has(api.DatabaseBusy) || found.Has(api.StoreUnavailable)
	if found.Blocked() && !stopped(found) && !keptWaiting {
		FailGreen(s, api.BuildGreen, now)
	}
}

// stopped reports whether a run was ended from outside, which says nothing of the upgrade.
func stopped(findings api.Findings) bool {
	return findings.Has(api.CancelledByPerson) || findings.Has(api.Locked) || findings.Has(api.StepCrashed)
}

// EndRehearsal judges a rehearsal by what was found on the copy.
func EndRehearsal(s *run.State, found api.Findings, now time.Time) {
	r := s.Rehearsal
	r.EndedAt, r.Passed = now, !found.Blocked()
	Proceed(s)
	s.Findings.Add(found.Blockers()...)
	r.Findings.Add(found.Without(s.Findings)...)
	switch {
	case r.Passed:
		r.Findings.Add(plan.Untested(s.Database))
		s.Findings.Add(overruns(s, now)...)
	case !stopped(found):
		s.Findings.Add(api.Block(api.RehearsalFailed, s.Database.ID,
			fmt.Sprintf("The rehearsal on a copy did not succeed, so %s was not touched.", s.Database.ID),
			"Clear the blockers on the real database, and rehearse again."))
	}
	NoteRehearsal(s)
}

// NoteRehearsal shows a rehearsal that has ended in the plan's step for it.
func NoteRehearsal(s *run.State) {
	for i, step := range s.Plan.Steps {
		if r := s.Rehearsal; r != nil && step.Action == api.Rehearse {
			s.Plan.Steps[i].StartedAt = r.StartedAt
			s.Plan.Steps[i].End(map[bool]api.StepStatus{true: api.StepDone, false: api.StepFailed}[r.Passed], r.EndedAt)
		}
	}
}

// overruns refuses an upgrade in place whose rehearsal does not fit the request.
func overruns(s *run.State, now time.Time) api.Findings {
	if s.Request.Strategy == api.BlueGreen {
		return nil
	}
	var findings api.Findings
	if outage, limit := seconds(totalOutage(s.Rehearsal.Hops)), s.Request.MaxOutage; limit != nil && outage > *limit {
		findings.Add(api.Block(api.OutageTooLong, s.Database.ID,
			fmt.Sprintf("The copy was down for %s, and maxOutage is %s.", outage, limit), `Allow a longer outage, or use "strategy": "blue-green".`))
	}
	if w, err := plan.Window(s.Request, s.Database); err == nil {
		opens, closes := w.Next(now)
		for _, hop := range s.Rehearsal.Hops {
			if length := datafile.Duration(closes.Sub(opens)); seconds(hop.Seconds) > length {
				findings.Add(api.Block(api.OutageTooLong, s.Database.ID,
					fmt.Sprintf("The hop to %s took %s on the copy, and the window is %s long.", hop.To, seconds(hop.Seconds), length),
					`State a longer window, or use "strategy": "blue-green".`))
			}
		}
	}
	return findings
}

func seconds(n int) datafile.Duration { return datafile.Duration(time.Duration(n) * time.Second) }

func totalOutage(hops []api.Timing) (total int) {
	for _, hop := range hops {
		total += hop.OutageSeconds
	}
	return total
}

// Timings measures each hop that the primary has finished.
func Timings(p plan.Plan, db database.Database) []api.Timing {
	var timings []api.Timing
	for i, hop := range p.Hops {
		var took, down time.Duration
		finished := false
		for _, step := range p.Steps {
			if step.Hop != i+1 || step.Member.ARN != db.Primary().ARN || !step.Outage || step.Status != api.StepDone {
				continue
			}
			finished = true
			took += step.FinishedAt.Sub(step.StartedAt)
			down += step.FinishedAt.Sub(cmp.Or(step.UpgradingAt, step.StartedAt))
		}
		if finished {
			timings = append(timings, api.Timing{From: hop.From, To: hop.To, Seconds: int(took.Seconds()), OutageSeconds: int(down.Seconds())})
		}
	}
	return timings
}

// outage sets what the run's outage was beside what a stand-in says of the upgrade in place.
func outage(s *run.State) (o api.Outage) {
	if len(s.Database.Members) > 0 {
		o.Seconds = totalOutage(Timings(s.Plan, s.Database))
	}
	if g := s.Green; g != nil && g.Finished {
		o.InPlaceSeconds = int(g.UpgradingUntil.Sub(g.UpgradingFrom).Seconds()) + totalOutage(g.Hops)
	}
	if s.Rehearsal != nil && s.Rehearsal.Passed {
		o.InPlaceSeconds = totalOutage(s.Rehearsal.Hops)
	}
	return o
}

// noteGreen warns of a green that a run leaves behind, whatever ended it.
func noteGreen(s *run.State) {
	g := s.Green
	if g == nil || s.Completed || unknown(s) {
		return
	}
	for _, c := range s.Created {
		if c != plan.CreatedDeployment(c.Region, g.Deployment, true) {
			continue
		}
		why, fix := "is kept", "Run the request again, which adopts it; or remove it"
		if g.Unremovable != "" {
			why, fix = "could not be removed ("+g.Unremovable+")", "Remove it"
		}
		s.Findings.Add(api.Warn(api.GreenKept, s.Database.ID, fmt.Sprintf("Green %s, and is billed until it is deleted.", why),
			fix+", after lifting any deletion protection from green:\n"+c.Remove, c.Name))
	}
}

// FailGreen ends a blue/green upgrade that RDS accepted and did not carry through. Blue serves as before.
func FailGreen(s *run.State, action api.Action, now time.Time) {
	s.Steps(action)[0].End(api.StepFailed, now)
	s.MarkChanged(now)
}
