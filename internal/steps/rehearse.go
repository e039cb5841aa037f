package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// removalPatience is how long a run tries to remove a stand-in before it leaves that to a person or the sweep.
const removalPatience = 2 * time.Hour

// Rehearse makes a copy of the primary and sends it through the workflow's own states. Every ending
// of that comes back here, to remove the copy and then to go on or stop.
func (w *Workflow) Rehearse(ctx context.Context, s *run.State) (run.Stage, error) {
	progress.Return(s, w.Now())
	if s.Rehearsal == nil {
		s.Rehearsal, s.Tidy = &api.Rehearsal{Copy: plan.CopyOf(s.Database, s.Execution.ID), StartedAt: w.Now()}, run.ToRehearse
		s.Steps(api.Rehearse)[0].Begin(api.StepRunning, w.Now())
	}
	if s.Rehearsal.EndedAt.IsZero() {
		if next := w.persevere(ctx, s, w.makeCopy); !s.Findings.Blocked() && next != run.ToReport {
			return next, nil
		}
		progress.EndRehearsal(s, s.Findings, w.Now())
	}
	if !w.disposeOfCopy(ctx, s) {
		return run.ToWait, nil
	}
	w.sweepEarlier(ctx, s) // one may have been busy until now
	s.Tidy, s.Waiting = "", ""
	if s.Request.Rehearse == api.Only {
		s.Request.DryRun = true
	}
	if s.Findings.Blocked() || s.Request.DryRun {
		return run.ToReport, nil
	}
	s.Request.PlanID = s.Plan.ID // what goes on is what was rehearsed
	return run.ToValidate, nil
}

// persevere takes one turn of building a stand-in. No error escapes it, since a handler that fails
// for good would leave the stand-in behind: what may clear is waited for, and the rest is a blocker.
func (w *Workflow) persevere(ctx context.Context, s *run.State, turn func(context.Context, *run.State) (run.Stage, error)) run.Stage {
	next, err := turn(ctx, s)
	switch {
	case err == nil:
		s.WaitingSince = time.Time{}
		progress.Overdue(s, w.Now())
		return next
	case mayClear(err):
		progress.Await(s, s.Database.ID, "AWS answers "+rds.Explain(err), w.Now())
	default:
		s.Findings.Add(trouble(s, err))
	}
	return run.ToWait
}

func mayClear(err error) bool {
	return IsTransient(err) || rds.Classify(err) == rds.Busy || errors.Is(err, errProtected)
}

func forgetCreated(s *run.State, name string) {
	s.Created = slices.DeleteFunc(s.Created, func(c api.Created) bool { return c.Name == name })
}

func (w *Workflow) makeCopy(ctx context.Context, s *run.State) (run.Stage, error) {
	if ok, err := w.mayChange(ctx, s); !ok {
		return run.ToWait, err
	}
	if err := w.refresh(ctx, s); err != nil {
		return "", err
	}
	w.sweepEarlier(ctx, s)
	primary, ref := s.Database.Primary(), s.Rehearsal.Copy
	marks := map[string]string{plan.CopyTag: s.Database.ARN}
	s.Waiting = "RDS is making the copy " + ref.ID

	theCopy, err := w.RDS.Read(ctx, ref)
	if err != nil && rds.Classify(err) == rds.NotFound {
		return run.ToWait, w.startCopy(ctx, s, marks)
	} else if err != nil {
		return "", err
	}
	noteCreated(s, plan.CreatedCopy(ref, primary.Engine))
	switch m := theCopy.Primary(); {
	case m.Broken():
		s.Findings.Add(progress.Verify(theCopy.Members, m.Version)...)
	case !m.Idle():
	case m.At(s.Plan.To): // the primary had got there by the time it was copied
		return run.ToReport, nil
	case version.IsAurora(m.Engine) && len(m.Instances) == 0:
		host, _ := primary.LogHost()
		writer, _ := s.Database.Node(host.ARN)
		return run.ToWait, w.RDS.AddWriter(ctx, m, writer, marks)
	default:
		s.Rehearsal.Copy = theCopy.Ref
		return progress.Enter(s, theCopy, plan.ForCopy(progress.StandInRequest(s.Request), s.Database, s.Plan, theCopy)), nil
	}
	return run.ToWait, nil
}

func (w *Workflow) startCopy(ctx context.Context, s *run.State, marks map[string]string) error {
	primary, ref := s.Database.Primary(), s.Rehearsal.Copy
	if err := w.Store.NoteCopy(ctx, copyRecord(s)); err != nil {
		return err
	}
	if primary.Kind == database.KindInstance && primary.Traits.BackupDays == 0 { // there is no point in time to restore to
		snapshots, err := w.RDS.Snapshots(ctx, primary.Ref)
		i := slices.IndexFunc(snapshots, func(snapshot plan.Snapshot) bool { return snapshot.Name == ref.ID })
		switch {
		case err != nil:
			return err
		case i < 0:
			return w.RDS.TakeSnapshot(ctx, primary.Ref, ref.ID, marks)
		case database.Node{Status: snapshots[i].Status}.Stuck():
			s.Findings.Add(api.Block(api.SnapshotFailed, primary.ID, fmt.Sprintf("The snapshot %s, which the copy is made from, is %s.", ref.ID, snapshots[i].Status),
				"Read the database's events for the cause, and run the request again."))
			return nil
		case snapshots[i].Status != database.Available:
			return nil
		}
	}
	noteCreated(s, plan.CreatedCopy(ref, primary.Engine)) // also if no answer comes
	return w.RDS.Copy(ctx, primary, ref.ID, marks)
}

func copyRecord(s *run.State) store.Copy {
	return store.Copy{Ref: s.Rehearsal.Copy, Of: s.Database.ARN, RoleARN: s.Request.RoleARN, Owner: s.Execution, KeptUntil: s.Rehearsal.KeptUntil}
}

// disposeOfCopy removes the copy or hands it to the sweep, and reports whether the run is done with it.
func (w *Workflow) disposeOfCopy(ctx context.Context, s *run.State) bool {
	r := s.Rehearsal
	if keep := s.Request.KeepCopy(); keep > 0 && r.Copy.ARN != "" {
		r.KeptUntil = r.EndedAt.Add(keep)
		w.BestEffort(ctx, "note how long to keep the copy", func(ctx context.Context) error { return w.Store.NoteCopy(ctx, copyRecord(s)) })
		r.Findings.Add(api.Note(api.CopyKept, r.Copy.ID,
			fmt.Sprintf("The copy %s is kept, and billed, until %s. The first sweep after that removes it.", r.Copy.ID, r.KeptUntil.Format(time.RFC3339)),
			"After a local run, sweep with: stepup sweep"))
		return true
	}
	err := w.removeCopy(ctx, copyRecord(s))
	if err == nil {
		forgetCreated(s, r.Copy.ID)
		return true
	}
	s.Waiting = "removing the copy: " + rds.Explain(err)
	if mayClear(err) && w.Now().Sub(r.EndedAt) < removalPatience {
		return false
	}
	r.Findings.Add(api.Warn(api.CopyKept, r.Copy.ID,
		fmt.Sprintf("The copy %s could not be removed, and is billed until it is: %s.", r.Copy.ID, rds.Explain(err)),
		"Leave it to the sweep, or delete it yourself."))
	return true
}
