package rehearsal

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Rehearse makes a copy of the primary and sends it through the workflow's own states. Every ending
// of that comes back here, to remove the copy and then to go on or stop.
func Rehearse(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := &s.Production
	if s.Trial != nil {
		EndTrial(s, w.Now())
	}
	if s.Rehearsal == nil {
		s.Rehearsal, s.Cleanup = &api.Rehearsal{Copy: copyOf(j.Database, s.Execution.ID), StartedAt: w.Now()}, run.ToRehearse
		j.Steps(api.Rehearse)[0].Begin(api.StepRunning, w.Now())
	}
	if s.Rehearsal.EndedAt.IsZero() {
		if next := w.RetryOrBlock(ctx, s, run.MakingCopy, makeCopy); !j.Findings.Blocked() && next != run.Ending {
			return next, nil
		}
		record(s, j.Findings, w.Now())
	}
	if s.Rehearsal.Passed && s.QueriesAreDue() && !j.Findings.Blocked() && s.Crash == nil {
		if next := w.RetryOrBlock(ctx, s, run.ComparingQueries, compareQueries); !j.Findings.Blocked() && next != run.Ending {
			return next, nil
		}
	}
	if !disposeOfCopy(ctx, w, s) {
		return run.RemovingCopy, nil
	}
	sweepEarlier(ctx, w, s) // one may have been busy until now
	s.Cleanup, j.Waiting = "", ""
	if j.Findings.Blocked() || s.Request.PlansOnly() {
		return run.Ending, nil
	}
	s.Gates.PlanID = j.Plan.ID // what goes on is what was rehearsed
	return run.Planning, nil
}

func makeCopy(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := &s.Production
	if ok, err := w.MayChange(ctx, s); !ok {
		return run.MakingCopy, err
	}
	if err := w.Refresh(ctx, j); err != nil {
		return "", err
	}
	sweepEarlier(ctx, w, s)
	primary, ref := j.Database.Primary(), s.Rehearsal.Copy
	marks := map[string]string{api.CopyTag: j.Database.ARN}
	j.Waiting = "RDS is making the copy " + ref.ID

	theCopy, err := w.RDS.Read(ctx, ref)
	if err != nil && rds.Classify(err) == rds.NotFound {
		return run.MakingCopy, startCopy(ctx, w, s, marks)
	} else if err != nil {
		return "", err
	}
	s.NoteCreated(createdCopy(ref, primary.Engine))
	switch m := theCopy.Primary(); needOf(m, j.Plan.To) {
	case needsNothing:
		s.Rehearsal.Copy, s.Rehearsal.Endpoint = theCopy.Ref, net.JoinHostPort(m.Host, strconv.Itoa(m.Port))
		if !measureQueries(ctx, w, s, m) {
			return run.MakingCopy, nil
		}
		return s.BeginTrial(theCopy, planCopy(j, theCopy), w.Now()), nil
	case needsWriter:
		host, _ := primary.LogHost()
		writer, _ := j.Database.Node(host.ARN)
		writer, ready, err := isolated(ctx, w, s, writer)
		if !ready {
			return run.MakingCopy, err
		}
		return run.MakingCopy, w.RDS.AddWriter(ctx, m, writer, marks)
	case isBroken:
		j.Findings.Add(run.Verify(theCopy.Members, m.Version)...)
	case isUpgraded:
		return run.Ending, nil
	case needsTime:
	}
	return run.MakingCopy, nil
}

func startCopy(ctx context.Context, w *workflow.Workflow, s *run.State, marks map[string]string) error {
	primary, ref := s.Production.Database.Primary(), s.Rehearsal.Copy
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
			s.Production.Findings.Add(api.Block(api.SnapshotFailed, primary.ID, fmt.Sprintf("The snapshot %s, which the copy is made from, is %s.", ref.ID, snapshots[i].Status),
				"Read the database's events for the cause, and run the request again."))
			return nil
		case snapshots[i].Status != database.Available:
			return nil
		}
	}
	node, ready, err := isolated(ctx, w, s, primary.Node)
	if !ready {
		return err
	}
	if primary.Node = node; len(s.Request.CopySecurityGroups) > 0 {
		primary.Traits.SecurityGroups = s.Request.CopySecurityGroups
	}
	s.NoteCreated(createdCopy(ref, primary.Engine)) // also if no answer comes
	return w.RDS.Copy(ctx, primary, ref.ID, marks)
}

func copyRecord(s *run.State) store.Copy {
	return store.Copy{Ref: s.Rehearsal.Copy, Of: s.Production.Database.ARN, RoleARN: s.Request.RoleARN, Owner: s.Execution, KeptUntil: s.Rehearsal.KeptUntil}
}

// disposeOfCopy removes the copy or hands it to the sweep, and reports whether the run is done with it.
func disposeOfCopy(ctx context.Context, w *workflow.Workflow, s *run.State) bool {
	r := s.Rehearsal
	if keep := s.Request.KeepCopy(); keep > 0 && r.Copy.ARN != "" {
		return keepCopy(ctx, w, s, r.EndedAt.Add(keep))
	}
	err := removeCopy(ctx, w, copyRecord(s))
	if err == nil {
		s.ForgetCreated(r.Copy.ID)
		r.Endpoint = ""
		return true
	}
	s.Production.Waiting = "removing the copy: " + rds.Explain(err)
	if workflow.MayClear(err) && w.Now().Sub(r.EndedAt) < run.RemovalPatience {
		return false
	}
	r.Findings.Add(api.Warn(api.CopyKept, r.Copy.ID,
		fmt.Sprintf("The copy %s could not be removed, and is billed until it is: %s.", r.Copy.ID, rds.Explain(err)),
		"Leave it to the sweep, or delete it yourself."))
	return true
}

// keepCopy tells the sweep to spare the copy, and promises that only once it is on record.
func keepCopy(ctx context.Context, w *workflow.Workflow, s *run.State, until time.Time) (done bool) {
	r, record := s.Rehearsal, copyRecord(s)
	record.KeptUntil = until
	switch err := w.Store.NoteCopy(ctx, record); {
	case err == nil:
		r.KeptUntil = until
		r.Findings.Add(api.Note(api.CopyKept, r.Copy.ID,
			fmt.Sprintf("The copy %s is kept at %s, and billed, until %s. The first sweep after that removes it.", r.Copy.ID, r.Endpoint, until.Format(time.RFC3339)),
			"After a local run, sweep with: stepup sweep"))
	case workflow.MayClear(err) && w.Now().Sub(r.EndedAt) < run.RemovalPatience:
		s.Production.Waiting = "recording how long to keep the copy: " + rds.Explain(err)
		return false
	default:
		r.Findings.Add(api.Warn(api.CopyKept, r.Copy.ID,
			fmt.Sprintf("The copy %s is left, and billed, but keepCopyFor could not be recorded, so the next sweep may remove it: %s.", r.Copy.ID, rds.Explain(err)),
			"To keep it, remove its tag "+api.CopyTag+", and delete it yourself afterwards."))
	}
	return true
}
