package steps

import (
	"context"
	"reflect"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// Prepare gets a hop ready to begin. It checks the database again, adopts an upgrade that is under
// way, holds the hop to its gates, and waits for the members to be idle; before the first hop it
// carries the groups and takes the snapshot.
func (w *Workflow) Prepare(ctx context.Context, s *run.State) (run.Stage, error) {
	before := attachments(s.Database)
	if err := w.refresh(ctx, s); err != nil {
		return "", err
	}
	if ok, err := w.mayChange(ctx, s); !ok || progress.Overdue(s, w.Now()) {
		return run.ToReport, err
	}
	// The plan that was sent for approval is the one that an answer is held to.
	if s.Answer != nil {
		if stage := progress.Gate(s, w.Now()); stage != "" {
			return stage, nil
		}
	}
	moved := progress.Moved(s)
	if s.MayReplan() && (len(moved) > 0 || !reflect.DeepEqual(before, attachments(s.Database))) {
		return progress.Replan(s, w.Now()), nil
	}
	if s.Findings.Add(moved...); s.Findings.Blocked() {
		return run.ToReport, nil
	}
	if w.adopt(ctx, s) {
		return run.ToPoll, nil
	}
	// What blocks now may have cleared by the time that a gate opens.
	if stage := progress.Gate(s, w.Now()); stage != "" {
		return stage, nil
	}
	if recheck(s) {
		return run.ToReport, nil
	}

	for _, ready := range []func(context.Context, *run.State) (bool, error){w.awaitSnapshot, w.awaitIdle, w.checkAlarms, w.carryGroups, w.takeSnapshot, w.awaitGroups} {
		switch ok, err := ready(ctx, s); {
		case err != nil:
			return "", err
		case s.Findings.Blocked():
			return run.ToReport, nil
		case !ok:
			return run.ToWait, nil
		}
	}
	progress.Proceed(s)
	if s.Hop == 0 {
		return run.ToSettings, nil
	} else if len(s.Steps(api.SwitchOver)) > 0 {
		return run.ToBlueGreen, nil
	}
	for _, step := range s.Steps(api.UpgradeMember) {
		if step.Status == api.StepPlanned {
			w.markAttempt(ctx, s, step)
		}
	}
	s.Prepared = true
	return run.ToSecondary, nil
}

func attachments(db database.Database) []database.Attachment {
	var all []database.Attachment
	for _, m := range db.Members {
		all = append(all, m.Attachments()...)
	}
	return all
}

// recheck adds the blockers that have appeared since the plan, and reports whether there are any.
func recheck(s *run.State) bool {
	blockers := plan.Readiness(s.Database, s.Plan).Blockers()
	s.Findings.Add(blockers...)
	return len(blockers) > 0
}

// adopt starts watching each upgrade that may be under way already, and reports whether there is one.
func (w *Workflow) adopt(ctx context.Context, s *run.State) bool {
	for _, step := range s.Steps(api.UpgradeMember) {
		if progress.Underway(s, step) {
			for _, each := range append(progress.Along(s, step), step) {
				w.markAttempt(ctx, s, each)
			}
			progress.Launch(s, step, api.StepWatching, w.Now())
		}
	}
	return progress.InFlight(s)
}

func (w *Workflow) awaitIdle(_ context.Context, s *run.State) (bool, error) {
	resource, what, busy := progress.Busy(s.Database, plan.Kept(s.Database, s.Plan))
	if busy {
		progress.Await(s, resource, what, w.Now())
	}
	return !busy, nil
}
