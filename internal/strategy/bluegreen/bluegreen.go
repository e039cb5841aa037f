// Package bluegreen upgrades a database through a blue/green deployment: RDS builds green on the new
// version, the workflow upgrades it further if need be, and a switchover gives it production's name.
package bluegreen

import (
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
)

// Strategy is the upgrade by a blue/green deployment.
type Strategy struct{}

// steadyReadings is how many readings in a row green must look ready: RDS calls a deployment
// available while its instances are still being modified.
const steadyReadings = 3

func ready(g *run.Green) bool { return g != nil && g.Steady >= steadyReadings }

func buildStep(s *run.State) *api.Step      { return s.Production.Steps(api.BuildGreen)[0] }
func switchoverStep(s *run.State) *api.Step { return s.Production.Steps(api.SwitchOver)[0] }

// Next implements strategy.Strategy.
func (Strategy) Next(s *run.State) run.Phase {
	if ready(s.Green) {
		return run.SwitchingOver
	}
	return run.BuildingGreen
}

// EndTrial implements strategy.Strategy. A green that has failed is removed. One that was only
// interrupted, or kept waiting, may serve the next run.
func (Strategy) EndTrial(s *run.State, now time.Time) {
	found, timings := s.EndTrial(now)
	s.Production.Findings.Add(found...)
	s.Green.Hops, s.Green.Finished = timings, !found.Blocked()
	keptWaiting := found.Blockers().Has(api.DatabaseBusy) || found.Has(api.StoreUnavailable)
	if found.Blocked() && !run.Interrupted(found) && !keptWaiting {
		buildStep(s).End(api.StepFailed, now)
	}
}

// unwanted reports whether a run that is ending should remove its green. A sound one that has only
// met a closed gate is kept for the next run to adopt.
func unwanted(s *run.State) bool {
	findings := s.Production.Findings
	return (findings.Has(api.CancelledByPerson) || buildStep(s).Status == api.StepFailed) &&
		!findings.Has(api.Locked) && !switchoverStep(s).Status.InFlight()
}

// Verdict implements strategy.Strategy.
func (Strategy) Verdict(s *run.State) run.Verdict {
	v, g, j := s.Verdict(), s.Green, &s.Production
	if g == nil {
		return v
	}
	if g.Finished {
		v.InPlaceSeconds = int(g.UpgradingUntil.Sub(g.UpgradingFrom).Seconds()) + run.OutageSeconds(g.Hops)
	}
	if j.Status == run.Completed {
		return v
	}
	// A handler that died while green was ready, and no gate was closed, may have asked for the switchover.
	v.AtWork = v.AtWork || switchoverStep(s).Status.InFlight() || s.Crash != nil && ready(g) && s.Gates.PausedAt.IsZero()
	v.Attempted = v.Attempted || buildStep(s).Status == api.StepFailed || switchoverStep(s).Status == api.StepFailed
	for _, c := range s.Created {
		if c == createdDeployment(c.Region, g.Deployment, true) && !v.AtWork {
			v.Findings.Add(greenKept(j.Database.ID, c, g.Unremovable))
		}
	}
	return v
}

func greenKept(resource string, deployment api.Created, unremovable string) api.Finding {
	if unremovable != "" {
		return api.Warn(api.GreenKept, resource, fmt.Sprintf("Green could not be removed (%s), and is billed until it is deleted.", unremovable),
			"Remove it, after lifting any deletion protection from green:\n"+deployment.Remove, deployment.Name)
	}
	return api.Warn(api.GreenKept, resource, "Green is kept, and is billed until it is deleted.",
		"Run the request again, which reuses it; or remove it, after lifting any deletion protection from green:\n"+deployment.Remove, deployment.Name)
}
