package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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
		snapshot.Version, snapshot.Taken = cmp.Or(snapshot.Version, j.Database.Primary().Version), cmp.Or(snapshot.Taken, step.StartedAt)
		s.Snapshot = run.Snapshot{ARN: snapshot.ARN, Version: snapshot.Version, Restore: plan.Restore(j.Database, snapshot)}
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
	case rds.Classify(err) == rds.Refused:
		step.End(api.StepRefused, w.Now())
		j.Findings.Add(api.Block(api.SnapshotFailed, step.Member.ID, "RDS refused the snapshot: "+rds.Explain(err)+".",
			`Clear the cause that RDS names, or take a snapshot yourself and pass "snapshot": false.`))
	default:
		return false, err
	}
	return false, nil
}
