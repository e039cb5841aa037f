package handlers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/strategy"
	"github.com/stepup-rds/stepup/internal/strategy/inplace"
	"github.com/stepup-rds/stepup/internal/wayback"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Prepare gets a hop ready to begin. It checks the database again, adopts an upgrade that is under
// way, holds the hop to its gates, and waits for the members to be idle; before the first hop it
// carries the groups and takes the snapshot.
func Prepare(w *workflow.Workflow) Handler { return handle(w, run.ToPrepare, prepare) }

func prepare(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := s.Job()
	before := j.Database.Attachments()
	onlyWaiting := w.Now().Sub(j.ReadAt) < run.FullReadingEvery && w.SnapshotUnderWay(ctx, s)
	if !onlyWaiting {
		if err := w.Refresh(ctx, j); err != nil {
			return "", err
		}
	}
	if !j.OnlyVerificationLeft() { // a cancel stops changes, and an adopted upgrade may have left none to make
		if ok, err := w.MayChange(ctx, s); !ok {
			return run.Ending, err
		}
	}
	if s.Gates.Answer != nil { // an answer is held to the plan that was sent for approval
		s.TakeAnswer()
	}
	if j.Findings.Add(s.Overdue(w.Now())...); j.Findings.Blocked() {
		return run.Ending, nil
	} else if onlyWaiting {
		return run.Preparing, nil
	}
	moved := j.Moved()
	if s.MayReplan() && (len(moved) > 0 || !slices.Equal(before, j.Database.Attachments())) {
		return replan(j, w.Now()), nil
	}
	if j.Findings.Add(moved...); j.Findings.Blocked() {
		return run.Ending, nil
	}
	inplace.Adopt(ctx, w, j)
	if w.RecallSnapshot(ctx, s); j.InFlight() {
		return run.Upgrading, nil
	}
	// What blocks now may have cleared by the time that a gate opens.
	hold := s.Hold(w.Now())
	if s.Obey(hold, w.Now()); hold.Phase != "" {
		return hold.Phase, nil
	}
	j.Findings.Add(append(s.TooLate(), plan.Readiness(j.Database, j.Plan).Blockers()...)...)
	return getReady(ctx, w, s)
}

// getReady sees to each thing that a hop needs in turn, and stops at the first that has to be waited for.
func getReady(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j, p := s.Job(), preparer{w}
	for _, ready := range []func(context.Context, *run.State) (bool, error){w.AwaitSnapshot, p.awaitIdle, p.checkAlarms, w.CarryGroups, w.TakeSnapshot, w.AwaitGroups} {
		if j.Findings.Blocked() {
			return run.Ending, nil
		}
		if ok, err := ready(ctx, s); err != nil {
			return "", err
		} else if !ok && !j.Findings.Blocked() {
			return run.Preparing, nil
		}
	}
	if j.StopWaiting(); j.Hop == 0 {
		return run.RestoringSettings, nil
	}
	phase := strategy.Of(s).Next(s)
	if phase == run.StartingSecondaries {
		wayback.Note(ctx, w, s)
		inplace.Open(ctx, w, j)
	}
	return phase, nil
}

type preparer struct{ *workflow.Workflow }

func (w preparer) awaitIdle(_ context.Context, s *run.State) (bool, error) {
	j := s.Job()
	resource, what, busy := j.Database.BusyWith(j.Kept())
	if busy {
		j.WaitWhileBusy(resource, what, w.Now())
	}
	return !busy, nil
}

// checkAlarms refuses before the snapshot is taken what the outage itself would refuse after it.
func (w preparer) checkAlarms(ctx context.Context, s *run.State) (bool, error) {
	if !s.Job().OutageIsNext() {
		return true, nil
	}
	alarms, err := w.AlarmsBeforeHop(ctx, s)
	s.Job().Findings.Replace(plan.Alarms(alarms, api.Blocker)...)
	return true, err
}

// replan sends a run whose database has moved back to planning, once no cluster is ahead of its own
// instances: a plan goes by the lowest version, and would have moved as soon as it was made.
func replan(j *run.Job, now time.Time) run.Phase {
	i := slices.IndexFunc(j.Database.Members, func(m database.Member) bool { return !m.At(m.Version) })
	if i < 0 {
		return run.Planning
	}
	m := j.Database.Members[i]
	if j.WaitWhileBusy(m.ID, fmt.Sprintf("%s is on %s, and has an instance on %s", m.ID, m.Version, m.Lowest()), now); j.Findings.Blocked() {
		return run.Ending
	}
	return run.Preparing
}
