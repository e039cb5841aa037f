package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// newGroupWait is how long AWS advises between creating a cluster parameter group and using it.
const newGroupWait = 5 * time.Minute

// carryGroups creates and fills the groups of every major on the route.
func (w *Workflow) carryGroups(ctx context.Context, s *run.State) (bool, error) {
	steps := s.Steps(api.CarryGroups)
	if len(steps) == 0 || steps[0].Status == api.StepDone {
		return true, nil
	}
	began := w.Now()
	for _, hop := range s.Plan.Hops {
		carried := map[database.Group]bool{}
		for _, a := range hop.Groups {
			if a.Source == "" || carried[a.Group] {
				continue
			}
			carried[a.Group] = true
			if err := w.carry(ctx, s, hop, a); err != nil || s.Findings.Blocked() {
				return false, err
			}
		}
	}
	for _, step := range steps {
		step.StartedAt = began
		step.End(api.StepDone, w.Now())
	}
	return true, nil
}

// carry makes one group. Its tags note the attachments that are owed, from the moment it exists.
func (w *Workflow) carry(ctx context.Context, s *run.State, hop plan.Hop, a database.Attachment) error {
	source := database.Group{Kind: a.Group.Kind, Region: a.Group.Region, Name: a.Source}
	settings, err := w.RDS.Settings(ctx, source)
	if err != nil {
		return err
	}
	var noted []*database.Attachment
	if s.Aside == nil && s.Request.Strategy != api.BlueGreen { // nothing is owed to a stand-in
		noted = plan.NotedOn(hop, a.Group)
	}
	ledger := tags(s)
	for _, debt := range noted {
		key, value := plan.Owing(*debt, w.Now())
		ledger[key] = value
	}
	arn, err := w.ensureGroup(ctx, s, hop, a, ledger)
	if err != nil {
		return err
	}
	for _, debt := range noted {
		debt.NotedOn = arn
	}

	// The new group has the last word on what it accepts, and the source may have changed since the plan.
	var offer plan.FamilyRules
	if a.Group.Kind == database.Options {
		offer, err = w.RDS.FamilyRules(ctx, s.Database.Engine, plan.Family{Kind: a.Group.Kind, Region: a.Group.Region, Name: hop.MajorVersion})
	} else {
		offer, err = w.RDS.GroupRules(ctx, a.Group)
	}
	switch {
	case err == nil:
		var findings api.Findings
		if settings, findings = plan.Carry(source, settings, offer, hop.Family, s.Request.DropParameters); findings.Blocked() {
			s.Findings.Add(findings...)
			return nil
		}
	case rds.Classify(err).Transient():
		return err
	default: // RDS itself will judge each setting
		settings = slices.DeleteFunc(settings, func(setting plan.Setting) bool {
			return slices.Contains(s.Request.DropParameters, strings.ToLower(setting.Name))
		})
	}
	return w.RDS.FillGroup(ctx, a.Group, settings)
}

// ensureGroup creates a group, or takes over the one that an earlier attempt created, and returns its ARN.
func (w *Workflow) ensureGroup(ctx context.Context, s *run.State, hop plan.Hop, a database.Attachment, ledger map[string]string) (string, error) {
	description := fmt.Sprintf("Carried by stepup from %.150s", a.Source)
	arn, err := w.RDS.CreateGroup(ctx, a.Group, s.Database.Engine, plan.HopFamily(a.Group.Kind, hop), description, ledger)
	if err != nil && rds.Classify(err) == rds.Exists {
		var existing []plan.CarriedGroup
		if existing, err = w.RDS.Groups(ctx, a.Group); len(existing) > 0 {
			arn = existing[0].ARN
			err = w.RDS.Tag(ctx, a.Group.Region, arn, ledger)
		}
	}
	if arn != "" {
		noteCreated(s, plan.CreatedGroup(a.Group))
	}
	return arn, err
}

// awaitGroups lets new cluster groups settle before they are sent with an upgrade. A global
// major in place takes none.
func (w *Workflow) awaitGroups(_ context.Context, s *run.State) (bool, error) {
	sent := s.Database.Kind != database.KindGlobal || s.Request.Strategy == api.BlueGreen
	for _, step := range s.Steps(api.CarryGroups) {
		if step.Member.Kind == database.KindCluster && sent && w.Now().Sub(step.FinishedAt) < newGroupWait {
			s.Waiting = "AWS advises five minutes before a new cluster group is used"
			return false, nil
		}
	}
	return true, nil
}
