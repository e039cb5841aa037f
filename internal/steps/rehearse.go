package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/store"
	"github.com/stepup-rds/stepup/internal/upgrade"
	"github.com/stepup-rds/stepup/internal/version"
)

// removalPatience is how long a run tries to remove a stand-in before it leaves that to a person or the sweep.
const removalPatience = 2 * time.Hour

// Rehearse makes a copy of the primary and sends it through the workflow's own states. Every ending
// of that comes back here, to remove the copy and then to go on or stop.
func (w *Workflow) Rehearse(ctx context.Context, s *upgrade.State) (upgrade.Stage, error) {
	progress.Return(s, w.Now())
	if s.Rehearsal == nil {
		s.Rehearsal, s.Tidy = &upgrade.Rehearsal{Copy: plan.CopyOf(s.Database, s.Execution), StartedAt: w.Now()}, upgrade.ToRehearse
		s.Steps(upgrade.Rehearse)[0].Begin(upgrade.StepRunning, w.Now())
	}
	if s.Rehearsal.EndedAt.IsZero() {
		if next := w.persevere(ctx, s, w.makeCopy); !s.Findings.Blocked() && next != upgrade.ToReport {
			return next, nil
		}
		progress.EndRehearsal(s, s.Findings, w.Now())
	}
	if !w.disposeOfCopy(ctx, s) {
		return upgrade.ToWait, nil
	}
	w.sweepEarlier(ctx, s) // one may have been busy until now
	s.Tidy, s.Waiting = "", ""
	if s.Request.Rehearse == upgrade.Only {
		s.Request.DryRun = true
	}
	if s.Findings.Blocked() || s.Request.DryRun {
		return upgrade.ToReport, nil
	}
	s.Request.PlanID = s.Plan.ID // what goes on is what was rehearsed
	return upgrade.ToValidate, nil
}

// persevere takes one turn of building a stand-in. No error escapes it, since a handler that fails
// for good would leave the stand-in behind: what may clear is waited for, and the rest is a blocker.
func (w *Workflow) persevere(ctx context.Context, s *upgrade.State, turn func(context.Context, *upgrade.State) (upgrade.Stage, error)) upgrade.Stage {
	next, err := turn(ctx, s)
	switch {
	case err == nil:
		s.WaitingSince = time.Time{}
		progress.Overdue(s, w.Now())
		return next
	case mayClear(err):
		progress.Await(s, s.Database.ID, "AWS answers "+rdsclient.Explain(err), w.Now())
	default:
		s.Findings.Add(trouble(s, err))
	}
	return upgrade.ToWait
}

func mayClear(err error) bool {
	return Passing(err) || rdsclient.Classify(err) == rdsclient.Busy || errors.Is(err, errProtected)
}

func forgetCreated(s *upgrade.State, name string) {
	s.Created = slices.DeleteFunc(s.Created, func(c upgrade.Created) bool { return c.Name == name })
}

func (w *Workflow) makeCopy(ctx context.Context, s *upgrade.State) (upgrade.Stage, error) {
	if ok, err := w.mayChange(ctx, s); !ok {
		return upgrade.ToWait, err
	}
	if err := w.refresh(ctx, s); err != nil {
		return "", err
	}
	w.sweepEarlier(ctx, s)
	primary, ref := s.Database.Primary(), s.Rehearsal.Copy
	marks := map[string]string{plan.CopyTag: s.Database.ARN}
	s.Waiting = "RDS is making the copy " + ref.ID

	theCopy, err := w.RDS.Read(ctx, ref)
	if err != nil && rdsclient.Classify(err) == rdsclient.NotFound {
		return upgrade.ToWait, w.startCopy(ctx, s, marks)
	} else if err != nil {
		return "", err
	}
	noteCreated(s, plan.CreatedCopy(ref, primary.Engine))
	switch m := theCopy.Primary(); {
	case m.Broken():
		s.Findings.Add(progress.Verify(theCopy.Members, m.Version)...)
	case !m.Idle():
	case m.At(s.Plan.To): // the primary had got there by the time it was copied
		return upgrade.ToReport, nil
	case version.IsAurora(m.Engine) && len(m.Instances) == 0:
		host, _ := primary.LogHost()
		writer, _ := s.Database.Node(host.ARN)
		return upgrade.ToWait, w.RDS.AddWriter(ctx, m, writer, marks)
	default:
		s.Rehearsal.Copy = theCopy.Ref
		return progress.Enter(s, theCopy, plan.ForCopy(progress.StandInRequest(s.Request), s.Database, s.Plan, theCopy)), nil
	}
	return upgrade.ToWait, nil
}

func (w *Workflow) startCopy(ctx context.Context, s *upgrade.State, marks map[string]string) error {
	primary, ref := s.Database.Primary(), s.Rehearsal.Copy
	if err := w.Store.NoteCopy(ctx, copyRecord(s)); err != nil {
		return err
	}
	if primary.Kind == upgrade.KindInstance && primary.Traits.BackupDays == 0 { // there is no point in time to restore to
		snapshots, err := w.RDS.Snapshots(ctx, primary.Ref)
		i := slices.IndexFunc(snapshots, func(snapshot plan.Snapshot) bool { return snapshot.Name == ref.ID })
		switch {
		case err != nil:
			return err
		case i < 0:
			return w.RDS.TakeSnapshot(ctx, primary.Ref, ref.ID, marks)
		case upgrade.Node{Status: snapshots[i].Status}.Stuck():
			s.Findings.Add(upgrade.Block(upgrade.SnapshotFailed, primary.ID, fmt.Sprintf("The snapshot %s, which the copy is made from, is %s.", ref.ID, snapshots[i].Status),
				"Read the database's events for the cause, and run the request again."))
			return nil
		case snapshots[i].Status != upgrade.Available:
			return nil
		}
	}
	noteCreated(s, plan.CreatedCopy(ref, primary.Engine)) // also if no answer comes
	return w.RDS.Copy(ctx, primary, ref.ID, marks)
}

func copyRecord(s *upgrade.State) store.Copy {
	return store.Copy{Ref: s.Rehearsal.Copy, Of: s.Database.ARN, RoleARN: s.Request.RoleARN, Owner: s.Execution, KeptUntil: s.Rehearsal.KeptUntil}
}

// disposeOfCopy removes the copy or hands it to the sweep, and reports whether the run is done with it.
func (w *Workflow) disposeOfCopy(ctx context.Context, s *upgrade.State) bool {
	r := s.Rehearsal
	if keep := s.Request.KeepCopy(); keep > 0 && r.Copy.ARN != "" {
		r.KeptUntil = r.EndedAt.Add(keep)
		w.Errand(ctx, "note how long to keep the copy", func(ctx context.Context) error { return w.Store.NoteCopy(ctx, copyRecord(s)) })
		r.Findings.Add(upgrade.Note(upgrade.CopyKept, r.Copy.ID,
			fmt.Sprintf("The copy %s is kept, and billed, until %s. The first sweep after that removes it.", r.Copy.ID, r.KeptUntil.Format(time.RFC3339)),
			"After a local run, sweep with: stepup sweep"))
		return true
	}
	err := w.removeCopy(ctx, copyRecord(s))
	if err == nil {
		forgetCreated(s, r.Copy.ID)
		return true
	}
	s.Waiting = "removing the copy: " + rdsclient.Explain(err)
	if mayClear(err) && w.Now().Sub(r.EndedAt) < removalPatience {
		return false
	}
	r.Findings.Add(upgrade.Warn(upgrade.CopyKept, r.Copy.ID,
		fmt.Sprintf("The copy %s could not be removed, and is billed until it is: %s.", r.Copy.ID, rdsclient.Explain(err)),
		"Leave it to the sweep, or delete it yourself."))
	return true
}
