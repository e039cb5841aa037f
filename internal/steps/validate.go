package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// ValidateTargetVersion reads the request, discovers and locks the database, and makes the plan. It
// changes nothing in RDS. A run comes back here after a wait at a gate, and if the database moves
// before the first change.
func (w *Workflow) ValidateTargetVersion(ctx context.Context, s *run.State) (run.Stage, error) {
	if !s.MayReplan() {
		return w.revalidate(ctx, s)
	}
	s.StartedAt, s.Findings = cmp.Or(s.StartedAt, w.Now()), nil
	if s.Request.Database == "" {
		request, err := api.ParseRequest(s.Input)
		if s.Input = nil; err != nil {
			s.Findings = api.Malformed(err)
			return run.ToReport, nil
		}
		s.Request, w = request, w.For(request)
	}
	if err := w.discover(ctx, s); err != nil || s.Findings.Blocked() {
		return run.ToReport, err
	}
	var findings api.Findings
	var err error
	if s.Plan, findings, err = w.makePlan(ctx, s.Request, s.Database); err != nil {
		return "", err
	}
	s.Findings.Add(append(w.Policy.Check(s.Request), findings...)...)
	w.checkGates(ctx, s)
	progress.NoteRehearsal(s)
	if s.Request.SQL != nil && plan.Inspectable(s.Database, s.Plan) && !slices.Contains(w.Policy.Off, api.FeatureSQL) {
		return run.ToInspect, nil
	}
	return progress.AfterPlanning(s), nil
}

// discover finds the database that the request names, and takes the lease on it.
func (w *Workflow) discover(ctx context.Context, s *run.State) error {
	subject := s.Request.Subject(w.RDS.Region())
	found, err := w.RDS.Discover(ctx, subject)
	if err != nil {
		return err
	}
	if s.Findings.Add(identify(subject, found)...); s.Findings.Blocked() {
		return nil
	}
	s.Database, s.Began = found.Database, plan.Shape(found.Database)
	if s.Findings.Add(plan.Unsupported(s.Database)...); s.Findings.Blocked() || s.Request.DryRun {
		return nil
	}
	return w.hold(ctx, s, 0)
}

func (w *Workflow) makePlan(ctx context.Context, request api.Request, db database.Database) (plan.Plan, api.Findings, error) {
	facts, unread, err := w.survey(ctx, request, db)
	if err != nil {
		return plan.Plan{}, nil, err
	}
	p, findings := plan.Make(facts)
	return p, append(findings, unread...), nil
}

// revalidate plans the rest of a route that is part done. The run keeps its own plan, which holds
// its progress, and goes on only if the new one has the same hops and groups and no blocker.
func (w *Workflow) revalidate(ctx context.Context, s *run.State) (run.Stage, error) {
	if err := w.refresh(ctx, s); err != nil {
		return "", err
	}
	request := s.Request
	request.TargetVersion, request.PlanID, request.Snapshot = s.Plan.To, "", new(false)
	rest, findings, err := w.makePlan(ctx, request, s.Database)
	if err != nil {
		return "", err
	}
	s.Findings.Add(findings.Blockers()...)
	if !findings.Blocked() && !plan.Continues(s.Plan, rest) {
		s.Findings.Add(api.Block(api.PlanMoved, s.Database.ID, "The rest of the route, or the settings to carry along it, changed while the run was waiting.",
			"Plan again: a new run starts from the database as it is now."))
	}
	if s.Findings.Blocked() {
		return run.ToReport, nil
	}
	return run.ToPrepare, nil
}

// identify refuses a name that does not mean exactly one whole database.
func identify(subject database.Ref, found rds.Discovery) api.Findings {
	var arns []string
	for _, match := range found.Matches {
		arns = append(arns, match.ARN)
	}
	switch {
	case len(arns) == 0:
		return api.Findings{api.Block(api.DatabaseNotFound, subject.ID,
			fmt.Sprintf("This account has no database %s in %s.", cmp.Or(subject.ARN, subject.ID), subject.Region),
			"Check the identifier, the account, and the region, which the request's region field sets.")}
	case len(arns) > 1:
		return api.Findings{api.Block(api.DatabaseAmbiguous, subject.ID,
			fmt.Sprintf("%s names more than one thing: %s.", subject.ID, strings.Join(arns, " and ")),
			"Give the ARN of the one you mean.", arns...)}
	case found.Whole != nil:
		whole := cmp.Or(found.Whole.ARN, found.Whole.ID)
		return api.Findings{api.Block(api.DatabaseIsMember, subject.ID,
			fmt.Sprintf("%s is a member of %s, and members are upgraded together.", subject.ID, found.Whole.ID),
			fmt.Sprintf("Name the whole: %s.", whole), whole)}
	case found.Unsearched != nil:
		return api.Findings{skipped(subject.ID, "whether a database of another kind has the same name", found.Unsearched)}
	}
	return nil
}
