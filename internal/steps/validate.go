package steps

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

// ValidateTargetVersion reads the request, discovers the database and makes the plan. It changes
// nothing. A run comes back here if the database moves before the first change.
func (w *Workflow) ValidateTargetVersion(ctx context.Context, s *upgrade.State) (upgrade.Stage, error) {
	s.StartedAt, s.Findings = cmp.Or(s.StartedAt, w.Now()), nil
	if s.Request.Database == "" {
		request, err := upgrade.ParseRequest(s.Input)
		if s.Input = nil; err != nil {
			s.Findings = upgrade.Malformed(err)
			return upgrade.ToReport, nil
		}
		s.Request = request
	}

	subject := s.Request.Subject(w.RDS.Region())
	found, err := w.RDS.Discover(ctx, subject)
	if err != nil {
		return "", err
	}
	if s.Findings.Add(identify(subject, found)...); s.Findings.Blocked() {
		return upgrade.ToReport, nil
	}
	s.Database, s.Began = found.Database, plan.Shape(found.Database)
	if s.Findings.Add(plan.Unsupported(s.Database)...); s.Findings.Blocked() {
		return upgrade.ToReport, nil
	}

	facts, unread, err := w.survey(ctx, s.Request, s.Database)
	if err != nil {
		return "", err
	}
	var findings upgrade.Findings
	s.Plan, findings = plan.Make(facts)
	s.Findings.Add(append(findings, unread...)...)
	if s.Findings.Blocked() || s.Request.DryRun || len(s.Plan.Steps) == 0 {
		return upgrade.ToReport, nil
	}
	s.Hop = s.Plan.Steps[0].Hop
	return upgrade.ToPrepare, nil
}

// identify refuses a name that does not mean exactly one whole database.
func identify(subject upgrade.Ref, found rdsclient.Discovery) upgrade.Findings {
	var arns []string
	for _, match := range found.Matches {
		arns = append(arns, match.ARN)
	}
	switch {
	case len(arns) == 0:
		return upgrade.Findings{upgrade.Block(upgrade.DatabaseNotFound, subject.ID,
			fmt.Sprintf("This account has no database %s in %s.", cmp.Or(subject.ARN, subject.ID), subject.Region),
			"Check the identifier, the account, and the region, which the request's region field sets.")}
	case len(arns) > 1:
		return upgrade.Findings{upgrade.Block(upgrade.DatabaseAmbiguous, subject.ID,
			fmt.Sprintf("%s names more than one thing: %s.", subject.ID, strings.Join(arns, " and ")),
			"Give the ARN of the one you mean.", arns...)}
	case found.Whole != nil:
		whole := cmp.Or(found.Whole.ARN, found.Whole.ID)
		return upgrade.Findings{upgrade.Block(upgrade.DatabaseIsMember, subject.ID,
			fmt.Sprintf("%s is a member of %s, and members are upgraded together.", subject.ID, found.Whole.ID),
			fmt.Sprintf("Name the whole: %s.", whole), whole)}
	case found.Unsearched != nil:
		return upgrade.Findings{skipped(subject.ID, "whether a database of another kind has the same name", found.Unsearched)}
	}
	return nil
}
