package handlers

import (
	"cmp"
	"context"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/rehearsal"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/strategy"
	"github.com/stepup-rds/stepup/internal/wayback"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// ValidateTargetVersion reads the request, discovers and locks the database, and makes the plan. It
// changes nothing in RDS. A run comes back here after a wait at a gate, and if the database moves
// before the first change.
func ValidateTargetVersion(w *workflow.Workflow) Handler { return handle(w, run.ToValidate, validate) }

func validate(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := &s.Production
	if !s.MayReplan() && s.Request.Upgrades() {
		return revalidate(ctx, w, s)
	}
	s.StartedAt, j.Findings = cmp.Or(s.StartedAt, w.Now()), nil
	if s.Request.Database == "" {
		request, err := api.ParseRequest(s.Input)
		if s.Input = nil; err != nil {
			j.Findings = api.Malformed(err)
			return run.Ending, nil
		}
		s.Begin(request)
		w = w.For(request)
	}
	if !s.Request.Upgrades() {
		return wayback.Plan(ctx, w, s)
	}
	if err := discover(ctx, w, s); err != nil || j.Findings.Blocked() {
		return run.Ending, err
	}
	request := s.Request
	request.PlanID = cmp.Or(s.Gates.PlanID, request.PlanID)
	p, findings, err := makePlan(ctx, w, s, request)
	if err != nil {
		return "", err
	}
	j.Adopt(j.Database, p)
	j.Findings.Add(append(w.Policy.Check(s.Request), findings...)...)
	wayback.Recall(ctx, w, s)
	checkGates(ctx, w, s)
	rehearsal.ShowInPlan(s)
	if blockers := s.TooLarge(); blockers != nil {
		j.Plan, j.Database.Members, j.Findings = plan.Plan{}, j.Database.Members[:1], blockers
	}
	if s.Request.SQL != nil && len(j.Plan.Hops) > 0 && plan.SpeaksSQL(j.Database) && (plan.Inspectable(j.Database, j.Plan) || s.Request.Strategy == api.BlueGreen) &&
		!slices.Contains(w.Policy.Off, api.FeatureSQL) {
		return run.Inspecting, nil
	}
	return afterPlanning(s), nil
}

// afterPlanning says where a run goes once all of its plan's findings are in.
func afterPlanning(s *run.State) run.Phase {
	switch j := &s.Production; {
	case j.Findings.Blocked() || s.Request.DryRun || len(j.Plan.Steps) == 0:
		return run.Ending
	case rehearsal.IsDue(s):
		return run.MakingCopy
	case s.Request.PlansOnly(): // there is nothing to rehearse, and no leave to repair
		return run.Ending
	case j.Plan.Steps[0].Action == api.Follow:
		return run.OpeningWayBack
	}
	return run.Preparing
}

// discover finds the database that the request names, and takes the lease on it.
func discover(ctx context.Context, w *workflow.Workflow, s *run.State) error {
	j, subject := &s.Production, s.Request.Subject(w.RDS.Region())
	found, err := w.RDS.Discover(ctx, subject)
	if err != nil {
		return err
	}
	if j.Findings.Add(workflow.Identify(subject, found)...); j.Findings.Blocked() {
		return nil
	}
	j.Database, j.ReadAt = found.Database, w.Now()
	if j.Findings.Add(plan.Unsupported(j.Database)...); j.Findings.Blocked() || s.Request.DryRun {
		return nil
	}
	return w.Hold(ctx, s, 0)
}

func makePlan(ctx context.Context, w *workflow.Workflow, s *run.State, request api.Request) (plan.Plan, api.Findings, error) {
	facts, unread, err := w.Survey(ctx, request, s.Production.Database)
	if err != nil {
		return plan.Plan{}, nil, err
	}
	p, findings := strategy.Plan(facts)
	if !request.PlansOnly() && !findings.Blocked() {
		for _, created := range plan.CarriedEarlier(facts, p) {
			s.Inherit(created)
		}
	}
	return p, append(findings, unread...), nil
}

// checkGates adds what can be said of the stack's policy and the request's gates at planning.
func checkGates(ctx context.Context, w *workflow.Workflow, s *run.State) {
	j := &s.Production
	if w.Policy.RequireTag {
		j.Findings.Add(plan.Unmanaged(j.Database, j.Plan)...)
	}
	if len(j.Plan.Steps) == 0 {
		return
	}
	j.Findings.Add(plan.Timing(s.Request, j.Database, s.StartedAt)...)
	// An alarm may clear while the run stands at another gate, or builds green.
	severity := api.Blocker
	if _, closed := s.WindowClosed(w.Now()); closed || s.AwaitsApproval() || !j.OutageIsNext() {
		severity = api.Warning
	}
	alarms, err := w.RDS.Alarms(ctx, j.Database.Region, s.Request.Alarms)
	if j.Findings.Add(plan.Alarms(alarms, severity)...); err != nil {
		j.Findings.Add(workflow.Skipped(j.Database.ID, "the alarms, which must be OK before an upgrade starts", err))
	}
}

// revalidate plans the rest of a route that is part done. The run keeps its own plan, which holds
// its progress, and goes on only if the new one has the same hops and groups and no blocker.
func revalidate(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := &s.Production
	if err := w.Refresh(ctx, j); err != nil {
		return "", err
	}
	request := s.Request
	request.TargetVersion, request.PlanID, request.Snapshot = j.Plan.To, "", new(false)
	rest, findings, err := makePlan(ctx, w, s, request)
	if err != nil {
		return "", err
	}
	j.Findings.Add(findings.Blockers()...)
	if !findings.Blocked() && !plan.Continues(j.Plan, rest) {
		j.Findings.Add(api.Block(api.PlanMoved, j.Database.ID, "The remaining upgrade path, or the parameters and options to copy, changed while the run was waiting.",
			"Plan again: a new run starts from the database as it is now."))
	}
	if j.Findings.Blocked() {
		return run.Ending, nil
	}
	return run.Preparing, nil
}

// Plan makes a request's plan outside any execution. The error is the caller's own trouble in
// reaching AWS, and says nothing about the upgrade.
func Plan(ctx context.Context, w *workflow.Workflow, request api.Request) (api.Result, error) {
	request.DryRun = true
	s := &run.State{StartedAt: w.Now()}
	s.Begin(request)
	if phase, err := validate(ctx, w.For(request), s); err != nil {
		return api.Result{}, err
	} else if phase == run.Inspecting {
		inspect(ctx, w, s)
	}
	return strategy.Conclude(s, w.Now()), nil
}
