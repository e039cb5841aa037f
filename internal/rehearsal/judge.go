package rehearsal

import (
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// EndTrial returns the workflow to production, and records the rehearsal's result.
func EndTrial(s *run.State, now time.Time) {
	var found api.Findings
	found, s.Rehearsal.Hops = s.EndTrial(now)
	record(s, found, now)
}

// record ends a rehearsal by what was found on the copy. Its blockers stop the run.
func record(s *run.State, found api.Findings, now time.Time) {
	r, j := s.Rehearsal, &s.Production
	r.EndedAt, r.Passed = now, !found.Blocked()
	j.StopWaiting()
	j.Findings.Add(found.Blockers()...)
	r.Findings.Add(found.Without(j.Findings)...)
	switch {
	case r.Passed:
		r.Findings.Add(untested(j.Database))
		j.Findings.Add(overruns(s.Request, j.Database, r.Hops, now)...)
	case !run.Interrupted(found):
		j.Findings.Add(api.Block(api.RehearsalFailed, j.Database.ID,
			fmt.Sprintf("The rehearsal on a copy did not succeed, so %s was not touched.", j.Database.ID),
			"Clear the blockers on the real database, and rehearse again."))
	}
	ShowInPlan(s)
}

// ShowInPlan marks the plan's step for a rehearsal that has ended, also in a plan that was made since.
func ShowInPlan(s *run.State) {
	for _, step := range s.Production.Steps(api.Rehearse) {
		if r := s.Rehearsal; r != nil && r.Passed {
			step.StartedAt, step.FinishedAt, step.Status = r.StartedAt, r.EndedAt, api.StepDone
		} else if r != nil {
			step.StartedAt, step.FinishedAt, step.Status = r.StartedAt, r.EndedAt, api.StepFailed
		}
	}
}

// IsDue reports whether the plan has a rehearsal that has not been held yet.
func IsDue(s *run.State) bool { return s.Rehearsal == nil && len(s.Production.Steps(api.Rehearse)) > 0 }

// A need is what a copy lacks before it can be upgraded.
type need int

const (
	needsNothing need = iota
	needsTime
	needsWriter
	// isBroken and isUpgraded end the rehearsal. The primary may have reached the target by the time it was copied.
	isBroken
	isUpgraded
)

func needOf(theCopy database.Member, target string) need {
	switch {
	case theCopy.Broken():
		return isBroken
	case !theCopy.Idle(), theCopy.Initializing(): // an upgrade would be timed on storage that is still slow
		return needsTime
	case theCopy.At(target):
		return isUpgraded
	case version.IsAurora(theCopy.Engine) && len(theCopy.Instances) == 0:
		return needsWriter
	}
	return needsNothing
}

// overruns refuses an upgrade in place whose rehearsal does not fit the request.
func overruns(request api.Request, db database.Database, hops []api.Timing, now time.Time) api.Findings {
	if request.Strategy == api.BlueGreen {
		return nil
	}
	var findings api.Findings
	if outage, limit := seconds(run.OutageSeconds(hops)), request.MaxOutage; limit != nil && outage > *limit {
		findings.Add(api.Block(api.OutageTooLong, db.ID,
			fmt.Sprintf("The copy was down for %s, and maxOutage is %s.", outage, limit), `Allow a longer outage, or use "strategy": "blue-green".`))
	}
	if w, err := plan.Window(request, db); err == nil {
		opens, closes := w.Next(now)
		for _, hop := range hops {
			if length := datafile.Duration(closes.Sub(opens)); seconds(hop.Seconds) > length {
				findings.Add(api.Block(api.OutageTooLong, db.ID,
					fmt.Sprintf("The hop to %s took %s on the copy, and the window is %s long.", hop.To, seconds(hop.Seconds), length),
					`State a longer window, or use "strategy": "blue-green".`))
			}
		}
	}
	return findings
}

func seconds(n int) datafile.Duration { return datafile.Duration(time.Duration(n) * time.Second) }
