package steps

import (
	"context"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// RestoreSettings puts each member's groups in effect after a major: it attaches those that RDS
// replaced, reboots what needs it, and waits for in-sync.
func (w *Workflow) RestoreSettings(ctx context.Context, s *run.State) (run.Stage, error) {
	if err := w.refresh(ctx, s); err != nil {
		return "", err
	}
	kept, waiting := plan.Kept(s.Database, s.Plan), false
	for _, step := range s.Steps(api.RestoreSettings) {
		m := s.Member(step)
		switch {
		case step.Status != api.StepPlanned && !step.Status.InFlight():
		case !slices.ContainsFunc(kept, func(k database.Member) bool { return k.ARN == m.ARN }):
			step.End(api.StepSkipped, w.Now())
		default:
			w.repair(ctx, s, step, m)
			waiting = waiting || step.Status.InFlight()
		}
	}
	// One member's trouble does not leave the others without their settings.
	if waiting && !progress.Overdue(s, w.Now()) {
		return run.ToWait, nil
	}
	if s.Findings.Blocked() {
		return run.ToReport, nil
	}
	return w.endHop(ctx, s), nil
}

func (w *Workflow) repair(ctx context.Context, s *run.State, step *api.Step, m database.Member) {
	now := w.Now()
	if step.Status == api.StepPlanned {
		step.Begin(api.StepRunning, now)
	}
	fail := func(findings ...api.Finding) {
		step.End(api.StepFailed, now)
		s.Findings.Add(findings...)
	}
	repair := progress.NextRepair(s, m, now)
	var err error
	if repair.Verb == progress.Attach || repair.Verb == progress.Reboot {
		if ok, err := w.mayChange(ctx, s); err != nil {
			repair = progress.Repair{Verb: progress.Wait, Node: repair.Node, Reason: "cannot check the lock: " + rds.Explain(err)}
		} else if !ok {
			step.End(api.StepSkipped, now)
			return
		}
	}
	switch repair.Verb {
	case progress.Settled:
		step.Outage = slices.ContainsFunc(m.Nodes(), func(n database.Node) bool {
			return !s.Acted[progress.Repair{Verb: progress.Reboot, Node: n}.Key()].IsZero()
		})
		step.End(api.StepDone, now)
		w.markPaid(ctx, s, m)
		return
	case progress.GiveUp:
		fail(api.Block(api.SettingsOwed, m.ID, "Could not put the groups of "+m.ID+" in effect: "+repair.Reason+".",
			"Read its events, correct the group, and run the same request again."))
		return
	case progress.Attach:
		if queued := plan.QueueBlockers(m, s.Plan); len(queued) > 0 {
			fail(queued...)
			return
		}
		err = w.RDS.Modify(ctx, repair.Node.Ref, rds.Change{Groups: map[database.GroupKind]string{repair.Group.Kind: repair.Group.Name}})
	case progress.Reboot:
		err = w.RDS.Reboot(ctx, repair.Node.Ref)
	case progress.Wait:
	}

	switch {
	case err == nil && repair.Verb != progress.Wait:
		if s.Acted == nil {
			s.Acted = map[string]time.Time{}
		}
		s.Acted[repair.Key()] = now
		s.MarkChanged(now)
		progress.Proceed(s)
		return
	case err == nil:
	case rds.Classify(err).Transient(), rds.Classify(err) == rds.Busy,
		rds.Classify(err) == rds.NotFound && now.Sub(step.StartedAt) < newGroupWait: // a new group may not be usable yet
		repair.Reason = "RDS answers " + rds.Explain(err)
	case step.Watch.Refusal == "": // it may have been refused as done already: look once more
		step.Watch.Refusal = rds.Explain(err)
	default:
		fail(trouble(s, err))
		return
	}
	if !progress.Await(s, repair.Node.ID, repair.Reason, now) {
		fail()
	}
}

// markPaid closes a member's entries in the ledger, so that a later run does not undo a later
// choice of its owner. Failing to is not worth failing a finished upgrade for.
func (w *Workflow) markPaid(ctx context.Context, s *run.State, m database.Member) {
	for _, a := range progress.Owed(s, m) {
		if key, value := plan.Paid(a, w.Now()); a.NotedOn != "" {
			w.BestEffort(ctx, "mark a group as attached", func(ctx context.Context) error {
				return w.RDS.Tag(ctx, m.Region, a.NotedOn, map[string]string{key: value})
			})
		}
	}
}
