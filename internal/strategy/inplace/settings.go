package inplace

import (
	"context"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// RestoreSettings puts each member's groups in effect after a major: it attaches those that RDS
// replaced, reboots what needs it, and waits for in-sync.
func RestoreSettings(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := s.Job()
	if err := w.Refresh(ctx, j); err != nil {
		return "", err
	}
	if err := resumeJobs(ctx, w, j); err != nil {
		return "", err
	}
	kept, steps, waiting := j.Kept(), j.Steps(api.RestoreSettings), false
	for _, step := range steps {
		m := j.Member(step)
		switch {
		case step.Status != api.StepPlanned && !step.Status.InFlight():
		case !slices.ContainsFunc(kept, func(k database.Member) bool { return k.ARN == m.ARN }):
			step.End(api.StepSkipped, w.Now())
		case restore(ctx, w, s, step) == run.BackToGates:
			return run.Preparing, nil
		default:
			waiting = waiting || step.Status.InFlight()
		}
	}
	// One member's trouble does not leave the others without their settings.
	if waiting {
		overdue := s.Overdue(w.Now())
		if j.Findings.Add(overdue...); overdue == nil {
			return run.RestoringSettings, nil
		}
	}
	if j.Findings.Blocked() {
		return run.Ending, nil
	}
	return w.EndHop(ctx, s), nil
}

// resumeJobs starts the scheduled jobs of a green whose run died just after the switchover.
func resumeJobs(ctx context.Context, w *workflow.Workflow, j *run.Job) error {
	for _, m := range j.Kept() {
		for _, a := range j.Owed(m) {
			if key := (repair{Verb: attachGroup, Node: nodeOf(m, a), Group: a.Group}).key(); a.Paused && j.Acted[key].IsZero() {
				if err := w.ResumeJobs(ctx, a.Group); err != nil {
					return err
				}
				j.NoteActed(key, w.Now())
				j.MarkChanged(w.Now())
			}
		}
	}
	return nil
}

// restore takes one turn of a member's step.
func restore(ctx context.Context, w *workflow.Workflow, s *run.State, step *api.Step) (clearance run.Clearance) {
	j, now := s.Job(), w.Now()
	m := j.Member(step)
	if step.Status == api.StepPlanned {
		step.Begin(api.StepRunning, now)
	}
	r := nextRepair(j, m, now)
	var blockers api.Findings
	switch r.Verb {
	case settled:
		step.Outage = slices.ContainsFunc(m.Nodes(), func(n database.Node) bool { return !j.Acted[repair{Verb: rebootNode, Node: n}.key()].IsZero() })
		step.End(api.StepDone, now)
		markPaid(ctx, w, j, m)
		return run.Cleared
	case giveUp:
		blockers.Add(api.Block(api.SettingsOwed, m.ID, "Could not put the groups of "+m.ID+" in effect: "+r.Reason+".",
			"Read its events, correct the group, and run the same request again."))
	case attachGroup:
		blockers = plan.QueueBlockers(m, j.Plan)
	case rebootNode, wait:
	}
	if blockers == nil && r.Verb != wait {
		var err error
		if clearance, err = w.BeginOutage(ctx, s, nil, func() { r.Reason, blockers = carryOut(ctx, w, s, step, r) }); err != nil {
			r.Reason = workflow.CannotCheck(err)
		}
	}
	switch {
	case clearance == run.BackToGates:
		step.Status = api.StepPlanned
	case clearance == run.Stopped:
		step.End(api.StepSkipped, now)
	case blockers != nil:
		j.Findings.Add(blockers...)
		step.End(api.StepFailed, now)
	case r.Reason != "":
		if j.WaitWhileBusy(r.Node.ID, r.Reason, now); j.OutOfPatience(now) {
			step.End(api.StepFailed, now)
		}
	}
	return clearance
}

// carryOut attaches a group or reboots a node. If RDS does not accept that, it returns what to wait for, or a blocker.
func carryOut(ctx context.Context, w *workflow.Workflow, s *run.State, step *api.Step, r repair) (waiting string, blockers api.Findings) {
	j, now := s.Job(), w.Now()
	var err error
	if r.Verb == attachGroup {
		err = w.RDS.Modify(ctx, r.Node.Ref, rds.Change{Groups: map[database.GroupKind]string{r.Group.Kind: r.Group.Name}})
	} else {
		err = w.RDS.Reboot(ctx, r.Node.Ref)
	}
	switch {
	case err == nil:
		j.NoteActed(r.key(), now)
		j.MarkChanged(now)
		j.StopWaiting()
		return "", nil
	case rds.Classify(err).Transient(), rds.Classify(err) == rds.Busy,
		rds.Classify(err) == rds.NotFound && now.Sub(step.StartedAt) < workflow.NewGroupWait: // a new group may not be usable yet
		return "RDS answers " + rds.Explain(err), nil
	case step.Watch.Refusal == "": // it may have been refused as done already: look once more
		step.Watch.Refusal = rds.Explain(err)
		return r.Reason, nil
	default:
		return "", api.Findings{workflow.Trouble(s.Request.Database, err)}
	}
}

// markPaid notes in the tags that a member has its groups, so that a later run does not undo a later
// choice of its owner. Failing to is not worth failing a finished upgrade for.
func markPaid(ctx context.Context, w *workflow.Workflow, j *run.Job, m database.Member) {
	for _, a := range j.Owed(m) {
		if a.Paused {
			w.MarkResumed(ctx, a.Group)
		}
		if key, value := plan.Paid(a, w.Now()); a.NotedOn != "" {
			w.BestEffort(ctx, "mark a group as attached", func(ctx context.Context) error {
				return w.RDS.Tag(ctx, m.Region, a.NotedOn, map[string]string{key: value})
			})
		}
	}
}
