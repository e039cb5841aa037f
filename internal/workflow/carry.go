package workflow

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

// NewGroupWait is how long AWS advises between creating a cluster parameter group and using it.
const NewGroupWait = 5 * time.Minute

// CarryGroups creates and fills the groups of every major on the route.
func (w *Workflow) CarryGroups(ctx context.Context, s *run.State) (bool, error) {
	j := s.Job()
	steps := j.Steps(api.CarryGroups)
	if len(steps) == 0 || steps[0].Status == api.StepDone {
		return true, nil
	}
	began := w.Now()
	for _, hop := range j.Plan.Hops {
		carried := map[database.Group]bool{}
		for _, a := range hop.Groups {
			if a.Source == "" || carried[a.Group] {
				continue
			}
			carried[a.Group] = true
			if err := w.carry(ctx, s, hop, a); err != nil || j.Findings.Blocked() {
				return false, err
			}
		}
	}
	for _, sub := range j.Plan.Substitutes {
		if err := w.MakeSubstitute(ctx, s, sub); err != nil {
			return false, err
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
	j := s.Job()
	source := database.Group{Kind: a.Group.Kind, Region: a.Group.Region, Name: a.Source}
	settings, err := w.RDS.Settings(ctx, source)
	if err != nil {
		return err
	}
	settings, masked := plan.WithoutMasked(source, settings, s.Request.DropParameters)
	if masked.Blocked() {
		j.Findings.Add(masked...)
		return nil
	}
	var noted []*database.Attachment
	// Only production is owed its groups, and only where the run itself is to attach them.
	if s.Trial == nil && slices.ContainsFunc(j.Plan.Steps, func(step api.Step) bool { return step.Action == api.RestoreSettings && step.Hop > 0 }) {
		noted = plan.NotedOn(hop, a.Group)
	}
	tags := s.Tags()
	for _, debt := range noted {
		key, value := plan.Owing(*debt, w.Now())
		tags[key] = value
	}
	arn, err := w.ensureGroup(ctx, s, a.Group, plan.HopFamily(a.Group.Kind, hop), fmt.Sprintf("Carried by stepup from %.150s", a.Source), tags)
	if err != nil {
		return err
	}
	for _, debt := range noted {
		debt.NotedOn = arn
	}

	// The new group has the last word on what it accepts, and the source may have changed since the plan.
	var rules plan.FamilyRules
	if a.Group.Kind == database.Options {
		rules, err = w.RDS.FamilyRules(ctx, j.Database.Engine, plan.Family{Kind: a.Group.Kind, Region: a.Group.Region, Name: hop.MajorVersion})
	} else {
		rules, err = w.RDS.GroupRules(ctx, a.Group)
	}
	switch {
	case err == nil:
		var findings api.Findings
		if settings, findings = plan.Carry(source, settings, rules, hop.Family, s.Request.DropParameters); findings.Blocked() {
			j.Findings.Add(findings...)
			return nil
		}
	case rds.Classify(err).Transient():
		return err
	default: // RDS itself will judge each setting
		settings = slices.DeleteFunc(settings, func(setting plan.Setting) bool {
			return slices.Contains(s.Request.DropParameters, strings.ToLower(setting.Name))
		})
	}
	settings = plan.WithWALCap(settings, s.Request, j.Database, a.Group.Kind, rules)
	// SQL Server alone refuses pending-reboot for a dynamic parameter.
	return w.RDS.FillGroup(ctx, a.Group, settings, strings.HasPrefix(j.Database.Engine, "sqlserver"))
}

// ensureGroup creates a group, or takes over the one that an earlier attempt created, and returns its ARN.
func (w *Workflow) ensureGroup(ctx context.Context, s *run.State, group database.Group, family, description string, tags map[string]string) (string, error) {
	arn, err := w.RDS.CreateGroup(ctx, group, s.Job().Database.Engine, family, description, tags)
	if err != nil && rds.Classify(err) == rds.Exists {
		var existing []plan.CarriedGroup
		if existing, err = w.RDS.Groups(ctx, group); len(existing) > 0 {
			arn = existing[0].ARN
			err = w.RDS.Tag(ctx, group.Region, arn, tags)
		}
	}
	if arn != "" {
		s.NoteCreated(plan.CreatedGroup(group))
	}
	return arn, err
}

// AwaitGroups lets new cluster groups settle before they are sent with an upgrade. A global
// major in place takes none.
func (w *Workflow) AwaitGroups(_ context.Context, s *run.State) (bool, error) {
	j := s.Job()
	sent := !slices.ContainsFunc(j.Plan.Steps, func(step api.Step) bool { return step.Call == api.ModifyGlobalCluster && step.Major })
	for _, step := range j.Steps(api.CarryGroups) {
		if step.Member.Kind == database.KindCluster && sent && w.Now().Sub(step.FinishedAt) < NewGroupWait {
			j.Waiting = "AWS advises five minutes before a new cluster group is used"
			return false, nil
		}
	}
	return true, nil
}
