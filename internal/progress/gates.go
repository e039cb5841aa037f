package progress

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// Gate holds the hop in hand to the request's approval and window. It returns where the run goes
// instead, or nothing if the hop may go on. A run that has stood at a gate is planned again.
func Gate(s *run.State, now time.Time) run.Stage {
	if !Gated(s) {
		resume(s, now)
		return ""
	}
	if s.Request.Approval && s.Approval == nil {
		if s.Answer == nil {
			pause(s, "approval: stepup approve "+s.Execution.Name, now)
			return run.ToApproval
		}
		if takeAnswer(s); s.Findings.Blocked() {
			return run.ToReport
		}
	}
	if opens, closed := Closed(s, now); closed {
		if s.MayReplan() && snapshotBegun(s) { // by the next window it would be stale, and take as long again
			s.Findings.Add(api.Block(api.OutsideWindow, s.Database.ID,
				"The window closed while the snapshot was being taken, before the upgrade could begin.",
				`State a longer window, or take a snapshot yourself just before it and pass "snapshot": false.`))
			return run.ToReport
		}
		pause(s, "the window, which opens "+opens.Format(plan.WindowTime), now)
		s.OpensAt = opens
		return run.ToWait
	}
	if resume(s, now) {
		return run.ToValidate
	}
	return ""
}

// Gated reports whether an outage is about to begin. The slow part of a blue/green upgrade is none.
func Gated(s *run.State) bool {
	if len(s.Steps(api.SwitchOver)) > 0 {
		return s.Green != nil && s.Green.AtGates
	}
	return slices.ContainsFunc(s.Plan.Steps, func(step api.Step) bool {
		return step.Hop == s.Hop && step.Outage && step.Status == api.StepPlanned
	})
}

// Closed reports whether the request has a window that is closed now, and when it opens.
func Closed(s *run.State, now time.Time) (opens time.Time, closed bool) {
	w, err := plan.Window(s.Request, s.Database)
	if s.Request.Window == "" {
		return now, false
	} else if err != nil { // RDS has stopped giving one; look again shortly
		return now.Add(time.Hour), true
	}
	opens, _ = w.Next(now)
	return opens, opens.After(now)
}

// Begun reports whether any upgrade of the hop in hand has been set going.
func Begun(s *run.State) bool {
	return slices.ContainsFunc(s.Steps(api.UpgradeMember), func(step *api.Step) bool { return step.Status != api.StepPlanned })
}

func snapshotBegun(s *run.State) bool {
	return slices.ContainsFunc(s.Steps(api.TakeSnapshot), func(step *api.Step) bool { return step.Status != api.StepPlanned })
}

// takeAnswer reads what came back from the request for approval. Only a yes to this very plan lets
// it go on, and binds the run to that plan.
func takeAnswer(s *run.State) {
	var decision api.Decision
	err := json.Unmarshal(s.Answer, &decision)
	s.Answer = nil
	switch {
	case err != nil || decision.By == "":
		s.Findings.Add(api.Block(api.ApprovalExpired, s.Database.ID,
			fmt.Sprintf("Nobody approved the plan within %s.", datafile.Duration(s.Request.ApprovalWait())),
			"Start the request again, and answer with stepup approve; approvalTimeout allows longer."))
		return
	case !decision.Approved:
		s.Findings.Add(api.Block(api.CancelledByPerson, s.Database.ID, decision.By+" rejected the plan.", "Nothing."))
	case decision.PlanID != s.Plan.ID:
		s.Findings.Add(api.Block(api.PlanMoved, s.Database.ID,
			fmt.Sprintf("%s approved the plan %s, and this run's is %s.", decision.By, decision.PlanID, s.Plan.ID), "Start the request again, and approve its plan."))
	default:
		s.Request.PlanID = decision.PlanID
	}
	s.Approval = &decision
}

func pause(s *run.State, what string, now time.Time) {
	s.PausedAt, s.Waiting, s.WaitingSince = cmp.Or(s.PausedAt, now), what, time.Time{}
}

// resume ends a pause, and reports whether there was one.
func resume(s *run.State, now time.Time) bool {
	if s.PausedAt.IsZero() {
		return false
	}
	s.Paused += now.Sub(s.PausedAt)
	s.PausedAt, s.OpensAt, s.Waiting = time.Time{}, time.Time{}, ""
	return true
}
