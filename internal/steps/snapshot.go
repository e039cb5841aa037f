package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// snapshotStep returns the snapshot's step while there is something left to do about it.
func snapshotStep(s *run.State) *api.Step {
	for _, step := range s.Steps(api.TakeSnapshot) {
		if step.Status == api.StepPlanned || step.Status.InFlight() {
			return step
		}
	}
	return nil
}

// awaitSnapshot looks for a snapshot that covers this upgrade, and waits while RDS is making it.
func (w *Workflow) awaitSnapshot(ctx context.Context, s *run.State) (bool, error) {
	step := snapshotStep(s)
	if step == nil {
		return true, nil
	}
	snapshots, err := w.RDS.Snapshots(ctx, step.Member)
	if err != nil {
		return false, err
	}
	snapshot, exists := plan.ExistingSnapshot(snapshots, s.Database, s.Plan, s.Execution.ID, w.Now())
	if !exists {
		return true, nil
	}
	noteCreated(s, plan.CreatedSnapshot(step.Member, snapshot.Name))
	if snapshot.Name != plan.SnapshotName(step.Member, s.Plan.To, s.Execution.ID) {
		s.Findings.Add(api.Note(api.SnapshotReused, step.Member.ID,
			fmt.Sprintf("This run resumes an earlier one, and keeps its snapshot %s.", snapshot.Name), "Nothing."))
	}
	progress.Proceed(s)
	step.StartedAt = cmp.Or(step.StartedAt, w.Now())
	switch {
	case snapshot.Status == database.Available:
		step.End(api.StepDone, w.Now())
		snapshot.Version, snapshot.Taken = cmp.Or(snapshot.Version, s.Database.Primary().Version), cmp.Or(snapshot.Taken, step.StartedAt)
		s.Snapshot, s.SnapshotVersion, s.Restore = snapshot.ARN, snapshot.Version, plan.Restore(s.Database, snapshot)
		return true, nil
	case database.Node{Status: snapshot.Status}.Stuck():
		step.End(api.StepFailed, w.Now())
		s.Findings.Add(api.Block(api.SnapshotFailed, step.Member.ID,
			fmt.Sprintf("The snapshot %s is %s, so there would be no way back.", snapshot.Name, snapshot.Status),
			"Read the database's events for the cause, and run the request again."))
	default:
		step.Status = api.StepRunning
	}
	return false, nil
}

// takeSnapshot starts the snapshot, unless there is one or the upgrade has happened without it.
func (w *Workflow) takeSnapshot(ctx context.Context, s *run.State) (bool, error) {
	step := snapshotStep(s)
	if step == nil {
		return true, nil
	}
	if !slices.ContainsFunc(s.Plan.Steps, func(other api.Step) bool {
		return (other.Action == api.UpgradeMember || other.Action == api.BuildGreen) && other.Status == api.StepPlanned
	}) {
		step.End(api.StepSkipped, w.Now())
		return true, nil
	}
	name := plan.SnapshotName(step.Member, s.Plan.To, s.Execution.ID)
	switch err := w.RDS.TakeSnapshot(ctx, step.Member, name, tags(s)); {
	case err == nil:
		step.Status, step.StartedAt = api.StepRequested, cmp.Or(step.StartedAt, w.Now())
		noteCreated(s, plan.CreatedSnapshot(step.Member, name))
	case rds.Classify(err) == rds.Busy:
		progress.Await(s, step.Member.ID, "RDS answers "+rds.Explain(err), w.Now())
	case rds.Classify(err) == rds.Refused:
		step.End(api.StepRefused, w.Now())
		s.Findings.Add(api.Block(api.SnapshotFailed, step.Member.ID, "RDS refused the snapshot: "+rds.Explain(err)+".",
			`Clear the cause that RDS names, or take a snapshot yourself and pass "snapshot": false.`))
	default:
		return false, err
	}
	return false, nil
}

func noteCreated(s *run.State, created api.Created) {
	if !slices.Contains(s.Created, created) {
		s.Created = append(s.Created, created)
	}
}
