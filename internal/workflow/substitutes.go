package workflow

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// MakeSubstitute creates and fills a group that package isolation has planned. The group that it
// replaces is only read. Doing so twice is harmless.
func (w *Workflow) MakeSubstitute(ctx context.Context, s *run.State, sub plan.Substitute) error {
	var settings plan.Settings
	var err error
	if !database.IsDefaultGroup(sub.Of.Name) {
		if settings, err = w.RDS.Settings(ctx, sub.Of); err != nil {
			return err
		}
	}
	tags := s.Tags()
	maps.Copy(tags, sub.PausedTags())
	description := fmt.Sprintf("Copied by stepup from %.150s to isolate a copy or green", sub.Of.Name)
	if _, err := w.ensureGroup(ctx, s, sub.Group(), sub.Family, description, tags); err != nil {
		return err
	}
	return w.RDS.FillGroup(ctx, sub.Group(), sub.Apply(settings), false)
}

// IsolatingGroup makes a substitute once in a run, and reports whether a new database can be given it yet.
func (w *Workflow) IsolatingGroup(ctx context.Context, s *run.State, sub plan.Substitute) (ready bool, err error) {
	if sub.Name == "" {
		return true, nil
	}
	key := string(sub.Of.Kind) + " " + sub.Name
	if s.Isolated[key].IsZero() {
		if err := w.MakeSubstitute(ctx, s, sub); err != nil {
			return false, err
		}
		if s.Isolated == nil {
			s.Isolated = map[string]time.Time{}
		}
		s.Isolated[key] = w.Now()
	}
	return sub.Of.Kind != database.ClusterParameters || w.Now().Sub(s.Isolated[key]) >= NewGroupWait, nil
}

// ResumeJobs undoes the temporary overrides of a group that now serves production. A static one
// still needs a reboot.
func (w *Workflow) ResumeJobs(ctx context.Context, group database.Group) error {
	_, tags, err := w.tagsOf(ctx, group)
	if err != nil {
		return err
	}
	rules, err := w.RDS.GroupRules(ctx, group)
	if err != nil {
		return err
	}
	owed, _ := plan.Paused(tags)
	for i, setting := range owed {
		owed[i].Dynamic = rules[setting.Name].Dynamic
	}
	return w.RDS.FillGroup(ctx, group, owed, true)
}

// MarkResumed notes that ResumeJobs has taken effect, so that no later run undoes a choice of the owner's.
func (w *Workflow) MarkResumed(ctx context.Context, group database.Group) {
	w.BestEffort(ctx, "mark a group's jobs as running", func(ctx context.Context) error {
		arn, tags, err := w.tagsOf(ctx, group)
		if _, paid := plan.Paused(tags); len(paid) > 0 {
			return w.RDS.Tag(ctx, group.Region, arn, paid)
		}
		return err
	})
}

func (w *Workflow) tagsOf(ctx context.Context, group database.Group) (arn string, tags map[string]string, err error) {
	found, err := w.RDS.Group(ctx, group)
	if err != nil {
		return "", nil, err
	}
	tags, err = w.RDS.Tags(ctx, group.Region, found.ARN)
	return found.ARN, tags, err
}
