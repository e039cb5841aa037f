package workflow

import (
	"context"
	"errors"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// BeginOutage is the one way to take a database down: an upgrade, a switchover and a reboot all come
// through here. It checks the lock, cancellation, drift, the window and the alarms at this very
// moment, and calls send only if all allow it. The job's database must have just been read.
// An error means that something could not be checked, so nothing was sent.
func (w *Workflow) BeginOutage(ctx context.Context, s *run.State, members []database.Member, send func()) (run.Clearance, error) {
	j := s.Job()
	if ok, err := w.MayChange(ctx, s); err != nil {
		return run.Busy, err
	} else if !ok {
		return run.Stopped, nil
	}
	alarms, err := w.AlarmsBeforeHop(ctx, s)
	if err != nil {
		return run.Busy, err
	}
	obstacle := s.ObstacleTo(members, alarms, w.Now())
	switch obstacle.Clearance {
	case run.Cleared:
		send()
	case run.Busy:
		j.HoldBack(obstacle.Resource, obstacle.What, w.Now())
	case run.BackToGates:
		j.Status = run.Unprepared
	case run.Stopped:
		j.Findings.Replace(obstacle.Findings...)
	}
	return obstacle.Clearance, nil
}

// CannotCheck says what a run is waiting for after an error of BeginOutage.
func CannotCheck(err error) string {
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrUnreadable) {
		return "cannot check the lock: " + rds.Explain(err)
	}
	return "cannot check the alarms: " + rds.Explain(err)
}

// AlarmsBeforeHop reads the alarms that must be OK for the current hop to begin. There are none once it has.
func (w *Workflow) AlarmsBeforeHop(ctx context.Context, s *run.State) ([]api.Alarm, error) {
	if s.Job().Begun() {
		return nil, nil
	}
	return w.RDS.Alarms(ctx, s.Job().Database.Region, s.GatesInForce().Alarms)
}

// EndHop reports the alarms after a hop, and moves on.
func (w *Workflow) EndHop(ctx context.Context, s *run.State) run.Phase {
	j := s.Job()
	if j.Hop > 0 {
		alarms, err := w.RDS.Alarms(ctx, j.Database.Region, s.GatesInForce().Alarms)
		if err != nil {
			j.Findings.Add(Skipped(j.Database.ID, "the alarms after the hop", err))
		}
		for i := range alarms {
			alarms[i].AfterHop = j.Hop
		}
		s.Gates.Alarms = append(s.Gates.Alarms, alarms...)
		j.Findings.Add(plan.Alarms(alarms, api.Warning)...)
	}
	return j.Advance()
}
