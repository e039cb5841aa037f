package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// snapshotStep returns the snapshot's step while there is something left to do about it.
func snapshotStep(s *run.State) *api.Step {
	for _, step := range s.Job().Steps(api.TakeSnapshot) {
		if step.Status == api.StepPlanned || step.Status.InFlight() {
			return step
		}
	}
	return nil
}

// SnapshotUnderWay reports whether RDS is still making the snapshot that the run waits for. It takes one call.
func (w *Workflow) SnapshotUnderWay(ctx context.Context, s *run.State) bool {
	j := s.Job()
	step := snapshotStep(s)
	if step == nil || !step.Status.InFlight() {
		return false
	}
	snapshots, err := w.RDS.Snapshots(ctx, step.Member)
	snapshot, exists := plan.ExistingSnapshot(snapshots, j.Database, j.Plan, s.Execution.ID, w.Now())
	return err == nil && exists && snapshot.Status == "creating"
}

// AwaitSnapshot looks for a snapshot that covers this upgrade, and waits while RDS is making it.
func (w *Workflow) AwaitSnapshot(ctx context.Context, s *run.State) (bool, error) {
	j := s.Job()
	step := snapshotStep(s)
	if step == nil {
		return true, nil
	}
	snapshots, err := w.RDS.Snapshots(ctx, step.Member)
	if err != nil {
		return false, err
	}
	snapshot, exists := plan.ExistingSnapshot(snapshots, j.Database, j.Plan, s.Execution.ID, w.Now())
	if !exists {
		return true, nil
	}
	s.NoteCreated(plan.CreatedSnapshot(step.Member, snapshot.Name))
	if snapshot.Name != plan.SnapshotName(step.Member, j.Plan.To, s.Execution.ID) {
		j.Findings.Add(api.Note(api.SnapshotReused, step.Member.ID,
			fmt.Sprintf("This run resumes an earlier one, and keeps its snapshot %s.", snapshot.Name), "Nothing."))
	}
	j.StopWaiting()
	step.StartedAt = cmp.Or(step.StartedAt, w.Now())
	switch {
	case snapshot.Status == database.Available:
		step.End(api.StepDone, w.Now())
		keepSnapshot(s, snapshot, step.StartedAt)
		return true, nil
	case database.Node{Status: snapshot.Status}.Stuck():
		step.End(api.StepFailed, w.Now())
		j.Findings.Add(api.Block(api.SnapshotFailed, step.Member.ID,
			fmt.Sprintf("The snapshot %s is %s, so there would be no way back.", snapshot.Name, snapshot.Status),
			"Read the database's events for the cause, and run the request again."))
	default:
		step.Status = api.StepRunning
	}
	return false, nil
}

func keepSnapshot(s *run.State, snapshot plan.Snapshot, asked time.Time) {
	db := s.Job().Database
	snapshot.Version, snapshot.Taken = cmp.Or(snapshot.Version, db.Primary().Version), cmp.Or(snapshot.Taken, asked)
	s.Snapshot = run.Snapshot{ARN: snapshot.ARN, Version: snapshot.Version, Taken: snapshot.Taken, Restore: plan.Restore(db, snapshot)}
}

// RecallSnapshot finds an earlier run's snapshot, for a run that joins the upgrade too late to take one.
func (w *Workflow) RecallSnapshot(ctx context.Context, s *run.State) {
	j := &s.Production
	if s.Trial != nil || s.Snapshot.ARN != "" || !s.Request.WantsSnapshot() || j.Hop > 0 && !j.InFlight() {
		return
	}
	primary := j.Database.Primary().Ref
	snapshots, err := w.RDS.Snapshots(ctx, primary)
	if err != nil {
		j.Findings.Add(Skipped(primary.ID, "for an earlier run's snapshot", err))
	} else if snapshot, ok := plan.EarlierSnapshot(snapshots, j.Database, j.Plan); ok {
		s.Inherit(plan.CreatedSnapshot(primary, snapshot.Name))
		keepSnapshot(s, snapshot, w.Now())
	}
}

// TakeSnapshot starts the snapshot, unless there is one or the upgrade has happened without it.
func (w *Workflow) TakeSnapshot(ctx context.Context, s *run.State) (bool, error) {
	j := s.Job()
	step := snapshotStep(s)
	if step == nil {
		return true, nil
	}
	if !slices.ContainsFunc(j.Plan.Steps, func(other api.Step) bool {
		return other.To != "" && other.Status == api.StepPlanned
	}) {
		step.End(api.StepSkipped, w.Now())
		return true, nil
	}
	name := plan.SnapshotName(step.Member, j.Plan.To, s.Execution.ID)
	switch err := w.RDS.TakeSnapshot(ctx, step.Member, name, s.Tags()); {
	case err == nil:
		step.Status, step.StartedAt = api.StepRequested, cmp.Or(step.StartedAt, w.Now())
		s.NoteCreated(plan.CreatedSnapshot(step.Member, name))
	case rds.Classify(err) == rds.Busy:
		j.WaitWhileBusy(step.Member.ID, "RDS answers "+rds.Explain(err), w.Now())
	case rds.Classify(err) == rds.Refused && rds.FromRDS(err):
		step.End(api.StepRefused, w.Now())
		j.Findings.Add(api.Block(api.SnapshotFailed, step.Member.ID, "RDS refused the snapshot: "+rds.Explain(err)+".",
			`Clear the cause that RDS names, or take a snapshot yourself and pass "snapshot": false.`))
	default:
		return false, err
	}
	return false, nil
}
