// Package inplace upgrades a database's own members: the secondaries from the leaves inward, and then
// the primary. It watches each upgrade, explains one that fails, and puts the groups back after a
// major. A rehearsal's copy and green are upgraded by the same code, given another job.
package inplace

import (
	"context"
	"time"

	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Strategy is the upgrade in place.
type Strategy struct{}

// AddSteps implements plan.Strategy.
func (Strategy) AddSteps(d *plan.Draft) { d.AddUpgradeSteps() }

// Check implements plan.Strategy.
func (Strategy) Check(d *plan.Draft) {
	for _, check := range []func(*plan.Draft){checkStrategy, checkReplicas, checkGlobal, checkLogicalReplication, checkIntegrations} {
		check(d)
	}
}

// Inspect implements strategy.Strategy. The checks of every major are all that an upgrade in place needs.
func (Strategy) Inspect(context.Context, *workflow.Workflow, *run.State) {}

// Next implements strategy.Strategy.
func (Strategy) Next(*run.State) run.Phase { return run.StartingSecondaries }

// EndTrial implements strategy.Strategy. An upgrade in place begins none.
func (Strategy) EndTrial(*run.State, time.Time) {}

// Verdict implements strategy.Strategy.
func (Strategy) Verdict(s *run.State) run.Verdict { return s.Verdict() }
