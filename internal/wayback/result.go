package wayback

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Settle is part of every ending. It opens production again if a revert has stopped writes and moved
// no name, takes the way back off a green that was not switched to, and completes an upgrade's record.
func Settle(ctx context.Context, w *workflow.Workflow, s *run.State, atWork bool) {
	j, b := &s.Production, s.WayBack
	if b == nil || s.Request.DryRun || len(j.Plan.Steps) == 0 || j.Findings.Has(api.Locked) {
		return
	}
	if !s.Request.Upgrades() {
		settleRevert(ctx, w, s)
		return
	}
	w.BestEffort(ctx, "complete the record of the upgrade", func(ctx context.Context) error {
		stored, err := w.Store.WayBack(ctx, b.Before.Ref, b.RoleARN)
		if err != nil {
			return err
		} else if stored != nil && stored.To == b.To && stored.Revision > b.Revision && stored.Revert.Status == "" && stored.From() == b.From() {
			*b = *stored
		}
		switch primary := j.Database.Primary(); {
		case b.Replication.Status == run.Published && !b.SwitchedTo(primary) && !atWork && w.SQL != nil && b.Green != nil:
			return abandonGreen(ctx, w, b)
		case primary.Version == b.From() || b.Since.IsZero():
			return nil
		}
		if began := outageBegan(j, b.From()); began.After(b.Since) {
			b.Since = began
		}
		return overwrite(ctx, w, b)
	})
}

func settleRevert(ctx context.Context, w *workflow.Workflow, s *run.State) {
	j := &s.Production
	b, err := w.Store.WayBack(ctx, s.WayBack.Before.Ref, s.WayBack.RoleARN)
	if err == nil && b != nil && s.Crash != nil {
		b.Revert.Aborted = s.Execution.Name
		err = w.Store.SaveWayBack(ctx, b)
	}
	if b == nil || err != nil {
		if s.Request.Revert && j.Status != run.Completed && s.Phase != run.Planning {
			s.WayBack.Revert.Status = run.WritesStopped // for all that anyone knows
			j.Findings.Add(api.Block(api.RevertUnfinished, j.Database.ID, "How far the revert has come cannot be read.", "Run it again:\n"+command("revert", s.WayBack)))
		}
		return
	}
	switch s.WayBack = b; b.Revert.Status {
	case run.WritesStopped:
		if w.SQL == nil || (runner{w, s, j, b}).undoStop(ctx) != nil {
			b.Revert.Status = run.WritesStopped
			j.Findings.Add(api.Block(api.RevertUnfinished, j.Database.ID, j.Database.ID+" takes no writes: the revert stopped them, and could not allow them again.",
				"Revert again, which first opens it. Or open it and stay on the new version:\n"+command("keep", b)))
		}
	case run.Renaming:
		j.Findings.Add(api.Block(api.RevertUnfinished, j.Database.ID, j.Database.ID+" is down: the revert has begun to move the names.", "Finish it now:\n"+command("revert", b)))
	case "":
		j.MarkUndone(w.Now())
	case run.Reverted:
	}
}

// best returns the best way back that a record gives.
func best(b *run.WayBack) api.WayBack {
	lossy := func(kind api.WayBackKind, to string) api.WayBack {
		since := b.Since
		if kind == api.ByRestore && b.BackupDays == 0 {
			since = cmp.Or(b.SnapshotTaken, since)
		}
		since = cmp.Or(b.Revert.Restore.Point.At, since)
		return api.WayBack{Kind: kind, LosesWritesSince: since,
			Summary: fmt.Sprintf("To go back to %s, losing the writes since %s: %s --accept-lost-writes", to, moment(since), command("revert", b))}
	}
	switch {
	case b.Replication.Usable():
		return api.WayBack{Kind: api.ByReplication, Until: b.Replication.Until,
			Summary: fmt.Sprintf("To go back with every write, until %s: %s", moment(b.Replication.Until), command("revert", b))}
	case b.Green != nil:
		return lossy(api.ByOldBlue, "old blue")
	case b.Snapshot != "" || b.BackupDays > 0 || b.Revert.Restore.Point.Snapshot != "":
		return lossy(api.ByRestore, "a restore")
	}
	return api.WayBack{Kind: api.NoWayBack, Summary: "There is no way back: the database has no automated backups, and the upgrade took no snapshot."}
}

// Describe adds the way back to an upgrade's result, and puts a revert's or a keep's in its own words.
func Describe(s *run.State, r *api.Result) {
	switch b := s.WayBack; {
	case s.Request.Revert:
		describeRevert(s, r)
	case s.Request.Keep && r.Outcome == api.Upgraded:
		r.Outcome, r.HandBack = api.Unchanged, nil
		r.Summary = fmt.Sprintf("%s stays on %s, and its old blue no longer follows it. Old blue is kept, and billed until you delete it.", r.Database, r.Version)
	case s.Request.Keep && r.Outcome == api.Planned:
		r.Summary = fmt.Sprintf("The way back of %s can be given up. Nothing was changed.", r.Database)
	case r.Outcome != api.Upgraded && !r.Findings.Has(api.WayBackLost):
	case b != nil && !b.Since.IsZero():
		r.WayBack = new(best(b))
	case slices.ContainsFunc(r.Steps, func(step api.Step) bool { return step.Action == api.SwitchOver }):
		r.WayBack = &api.WayBack{Kind: api.ByHand, Summary: "To go back, without the writes since the switchover: swap the names with old blue by hand."}
	case r.Restore != nil:
		r.WayBack = &api.WayBack{Kind: api.ByHand, Summary: "To go back, without the writes since the snapshot: run the restore commands of this result."}
	default:
		r.WayBack = &api.WayBack{Kind: api.NoWayBack, Summary: "stepup knows of no way back. A point-in-time restore may reach back to before the upgrade."}
	}
	if r.WayBack != nil && r.WayBack.Kind == api.ByReplication && r.HandBack != nil {
		for i, work := range r.HandBack.ToDo {
			if strings.Contains(work, "ALTER EXTENSION") {
				r.HandBack.ToDo[i] += " That is DDL, so wait until the way back has ended."
			}
		}
	}
	for i, f := range r.Findings {
		if r.WayBack != nil && f.Code == api.AlarmNotOK {
			r.Findings[i].Fix += " " + r.WayBack.Summary
		}
	}
}

func describeRevert(s *run.State, r *api.Result) {
	r.HandBack = nil
	switch r.Outcome {
	case api.Planned:
		r.Summary = fmt.Sprintf("%s can go back from %s to %s. It is down while two renames take place, which can take minutes each. Nothing was changed.", r.Database, r.FromVersion, r.TargetVersion)
	case api.Upgraded:
		r.Outcome, r.Summary = api.Reverted, fmt.Sprintf("%s is back on %s, read back under its own name.", r.Database, r.Version)
		if !r.Findings.Has(api.WritesLost) && slices.ContainsFunc(r.Steps, func(step api.Step) bool { return step.Action == api.Compare }) {
			r.Summary += " No write was lost."
		}
		first := slices.IndexFunc(r.Steps, func(step api.Step) bool { return step.Outage })
		r.Outage.Seconds = int(r.Steps[len(r.Steps)-1].FinishedAt.Sub(r.Steps[first].StartedAt).Seconds())
		r.HandBack = plan.HandBack(s.Production.Database, plan.Plan{From: r.Version})
		r.HandBack.ToDo = []string{"Point whatever goes by the resource id, such as IAM policies for database authentication, AWS Backup and an RDS Proxy's target, at the database again."}
		if s.WayBack.Green == nil {
			r.HandBack.ToDo = append(r.HandBack.ToDo,
				"Set again what the restore was not given: associated IAM roles, Enhanced Monitoring, Performance Insights, the maintenance and backup windows, the certificate authority, a directory, custom endpoints and auto scaling.",
				"If the database subscribes to another, copy those tables again: the publisher does not resend what the upgraded database received.")
		}
	default:
	}
}
