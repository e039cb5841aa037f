// Package strategy lists the ways to carry out an upgrade. Each has a folder of its own below this
// one, with its plan, its steps, its clean-up and its messages.
package strategy

import (
	"cmp"
	"context"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/rehearsal"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/strategy/bluegreen"
	"github.com/stepup-rds/stepup/internal/strategy/inplace"
	"github.com/stepup-rds/stepup/internal/wayback"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// A Strategy is how a job is carried out. A copy or green is always upgraded in place.
type Strategy interface {
	// Inspect adds to the plan what the strategy has to look for inside the database.
	Inspect(ctx context.Context, w *workflow.Workflow, s *run.State)
	// Next says what comes next, once the current hop has been prepared and has passed its gates.
	Next(s *run.State) run.Phase
	// Verdict says what a run that has stopped did to production.
	Verdict(s *run.State) run.Verdict
}

// An upgrade is a Strategy that also says what the plan is, and what must be cleaned up.
type upgrade interface {
	Strategy
	plan.Strategy
	// EndTrial takes the result of a trial that the strategy began.
	EndTrial(s *run.State, now time.Time)
}

var strategies = map[api.Strategy]upgrade{
	api.InPlace:   inplace.Strategy{},
	api.Managed:   inplace.Strategy{},
	api.BlueGreen: bluegreen.Strategy{},
}

// Of returns the strategy of a run's current job.
func Of(s *run.State) Strategy {
	if s.Trial != nil {
		return strategies[api.InPlace]
	} else if !s.Request.Upgrades() {
		return wayback.Strategy{}
	}
	return strategies[cmp.Or(s.Request.Strategy, api.InPlace)]
}

// Plan makes production's plan by the strategy that the request names.
func Plan(facts plan.Facts) (plan.Plan, api.Findings) {
	p, findings := plan.Make(facts, rehearsal.Before(strategies[cmp.Or(facts.Request.Strategy, api.InPlace)]))
	if facts.Request.Strategy == api.BlueGreen {
		findings.Add(bluegreen.Leftovers(facts, p)...)
		findings.Sort()
	}
	return p, findings
}

// EndTrial ends the trial of a run that has stopped in the middle of one.
func EndTrial(s *run.State, now time.Time) {
	switch {
	case s.Trial == nil:
	case s.Cleanup == run.ToRehearse:
		rehearsal.EndTrial(s, now)
	default:
		strategies[s.Request.Strategy].EndTrial(s, now)
	}
}

// Conclude ends a run that has stopped, and gives its account.
func Conclude(s *run.State, now time.Time) api.Result {
	EndTrial(s, now)
	result := s.Result(Of(s).Verdict(s), now)
	wayback.Describe(s, &result)
	return result
}
