package progress

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

// Gate holds the hop in hand to the request's approval and window. It returns where the run goes
// instead, or nothing if the hop may go on. A run that has stood at a gate is planned again.
func Gate(s *upgrade.State, now time.Time) upgrade.Stage {
	if !Gated(s) {
		resume(s, now)
		return ""
	}
	if s.Request.Approval && s.Approval == nil {
		if s.Answer == nil {
			pause(s, "approval: stepup approve "+s.Execution.Name, now)
			return upgrade.ToApproval
		}
		if takeAnswer(s); s.Findings.Blocked() {
			return upgrade.ToReport
		}
	}
	if opens, closed := Closed(s, now); closed {
		if s.MayReplan() && snapshotBegun(s) { // by the next window it would be stale, and take as long again
			s.Findings.Add(upgrade.Block(upgrade.OutsideWindow, s.Database.ID,
				"The window closed while the snapshot was being taken, before the upgrade could begin.",
				`State a longer window, or take a snapshot yourself just before it and pass "snapshot": false.`))
			return upgrade.ToReport
		}
		pause(s, "the window, which opens "+opens.Format(plan.WindowTime), now)
		s.OpensAt = opens
		return upgrade.ToWait
	}
	if resume(s, now) {
		return upgrade.ToValidate
	}
	return ""
}

// Gated reports whether an outage is about to begin. The slow part of a blue/green upgrade is none.
func Gated(s *upgrade.State) bool {
	if len(s.Steps(upgrade.SwitchOver)) > 0 {
		return s.Green != nil && s.Green.AtGates
	}
	return slices.ContainsFunc(s.Plan.Steps, func(step upgrade.Step) bool {
		return step.Hop == s.Hop && step.Outage && step.Status == upgrade.StepPlanned
	})
}

// Closed reports whether the request has a window that is closed now, and when it opens.
func Closed(s *upgrade.State, now time.Time) (opens time.Time, closed bool) {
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
func Begun(s *upgrade.State) bool {
	return slices.ContainsFunc(s.Steps(upgrade.UpgradeMember), func(step *upgrade.Step) bool { return step.Status != upgrade.StepPlanned })
}

func snapshotBegun(s *upgrade.State) bool {
	return slices.ContainsFunc(s.Steps(upgrade.TakeSnapshot), func(step *upgrade.Step) bool { return step.Status != upgrade.StepPlanned })
}

// takeAnswer reads what came back from the request for approval. Only a yes to this very plan lets
// it go on, and binds the run to that plan.
func takeAnswer(s *upgrade.State) {
	var decision upgrade.Decision
	err := json.Unmarshal(s.Answer, &decision)
	s.Answer = nil
	switch {
	case err != nil || decision.By == "":
		s.Findings.Add(upgrade.Block(upgrade.ApprovalExpired, s.Database.ID,
			fmt.Sprintf("Nobody approved the plan within %s.", datafile.Duration(s.Request.ApprovalWait())),
			"Start the request again, and answer with stepup approve; approvalTimeout allows longer."))
		return
	case !decision.Approved:
		s.Findings.Add(upgrade.Block(upgrade.CancelledByPerson, s.Database.ID, decision.By+" rejected the plan.", "Nothing."))
	case decision.PlanID != s.Plan.ID:
		s.Findings.Add(upgrade.Block(upgrade.PlanMoved, s.Database.ID,
			fmt.Sprintf("%s approved the plan %s, and this run's is %s.", decision.By, decision.PlanID, s.Plan.ID), "Start the request again, and approve its plan."))
	default:
		s.Request.PlanID = decision.PlanID
	}
	s.Approval = &decision
}

func pause(s *upgrade.State, what string, now time.Time) {
	s.PausedAt, s.Waiting, s.WaitingSince = cmp.Or(s.PausedAt, now), what, time.Time{}
}

// resume ends a pause, and reports whether there was one.
func resume(s *upgrade.State, now time.Time) bool {
	if s.PausedAt.IsZero() {
		return false
	}
	s.Paused += now.Sub(s.PausedAt)
	s.PausedAt, s.OpensAt, s.Waiting = time.Time{}, time.Time{}, ""
	return true
}
