package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Gates is where a run stands with the approval, the window and the alarms that its request asks for.
type Gates struct {
	// PausedAt is when the run came to a closed gate, and OpensAt when the window that it waits for opens.
	PausedAt time.Time `json:"pausedAt,omitzero"`
	OpensAt  time.Time `json:"opensAt,omitzero"`
	// Answer is set by the definition: the output of the approval's token, or why there is none.
	Answer   json.RawMessage `json:"-"`
	Approval *api.Decision   `json:"approval,omitempty"`
	// PlanID is the plan that has been approved or rehearsed, to which any later planning is held.
	PlanID string `json:"planId,omitempty"`
	// Alarms are as read after each hop.
	Alarms []api.Alarm `json:"alarms,omitempty"`
	// Delay is how long throttling and failed calls have held up the first outage.
	Delay time.Duration `json:"delay,omitempty"`
}

// GatesInForce returns the gates of the current job. They protect production, so a trial has none.
func (s *State) GatesInForce() api.Gates {
	if s.Trial != nil {
		return api.Gates{}
	}
	return s.Request.Gates
}

// AwaitsApproval reports whether the current job needs an approval that it does not have yet.
func (s *State) AwaitsApproval() bool { return s.GatesInForce().Approval && s.Gates.Approval == nil }

// WindowClosed reports whether the current job has a window that is closed now, and when it opens.
func (s *State) WindowClosed(now time.Time) (opens time.Time, closed bool) {
	if s.GatesInForce().Window == "" {
		return now, false
	}
	w, err := plan.Window(s.Request, s.Production.Database)
	if err != nil { // RDS has stopped giving one; look again shortly
		return now.Add(time.Hour), true
	}
	opens, _ = w.Next(now)
	return opens, opens.After(now)
}

// NoteDelay counts time that was lost to AWS before anything had changed.
func (s *State) NoteDelay(d time.Duration) {
	if j := s.Job(); s.Trial == nil && !j.Changed() && !j.Begun() {
		s.Gates.Delay += max(d, 0)
	}
}

// TooLate returns a blocker if the first outage would begin later than startWithin allows. Where a
// window or a person chooses the moment, it does not matter how long the run took to get there.
func (s *State) TooLate() api.Findings {
	j := s.Job()
	if s.Trial != nil || j.Changed() || j.Begun() || s.Request.Window != "" || s.AwaitsApproval() || s.Gates.Delay <= max(s.Request.Patience(), Skew) {
		return nil
	}
	return api.Findings{api.Block(api.LateStart, j.Database.ID,
		fmt.Sprintf("Throttling or failed calls to AWS held the run up for %s, and startWithin is %s.", s.Gates.Delay.Round(time.Second), datafile.Duration(s.Request.Patience())),
		"Run it again at a time that suits, allow a longer startWithin, or give a window.")}
}

// A Hold is what keeps the current hop at its gates. The zero value lets it go on.
type Hold struct {
	// Phase is where the run goes instead.
	Phase    Phase
	Waiting  string
	OpensAt  time.Time
	Findings api.Findings
}

// Hold returns what the approval and the window have the run do now.
func (s *State) Hold(now time.Time) Hold {
	j := s.Job()
	opens, closed := s.WindowClosed(now)
	snapshotBegun := slices.ContainsFunc(j.Steps(api.TakeSnapshot), func(step *api.Step) bool { return step.Status != api.StepPlanned })
	switch {
	case !j.OutageIsNext():
		return Hold{}
	case s.AwaitsApproval():
		return Hold{Phase: AwaitingApproval, Waiting: "approval: stepup approve " + plan.ShellWord(s.Execution.Name)}
	case closed && s.MayReplan() && snapshotBegun: // by the next window it would be stale, and take as long again
		return Hold{Phase: Ending, Findings: api.Findings{api.Block(api.OutsideWindow, j.Database.ID,
			"The window closed while the snapshot was being taken, before the upgrade could begin.",
			`State a longer window, or take a snapshot yourself just before it and pass "snapshot": false.`)}}
	case closed:
		return Hold{Phase: AwaitingWindow, Waiting: "the window, which opens " + opens.Format(plan.WindowTime), OpensAt: opens}
	case !s.Gates.PausedAt.IsZero(): // a run that has stood at a gate is planned again
		return Hold{Phase: Planning}
	}
	return Hold{}
}

// Obey pauses the run at a gate, or ends its pause.
func (s *State) Obey(hold Hold, now time.Time) {
	j, g := s.Job(), &s.Gates
	j.Findings.Add(hold.Findings...)
	if hold.Waiting != "" {
		g.PausedAt, g.OpensAt = cmp.Or(g.PausedAt, now), hold.OpensAt
		j.Waiting, j.WaitingSince = hold.Waiting, time.Time{}
	} else if !g.PausedAt.IsZero() {
		j.Paused += now.Sub(g.PausedAt)
		g.PausedAt, g.OpensAt, j.Waiting = time.Time{}, time.Time{}, ""
	}
}

// TakeAnswer reads what came back from the request for approval. Only a yes to this very plan lets
// the run go on, and holds it to that plan.
func (s *State) TakeAnswer() {
	j, g := &s.Production, &s.Gates
	var decision api.Decision
	err := json.Unmarshal(g.Answer, &decision)
	g.Answer, g.Delay = nil, 0
	switch {
	case err != nil || decision.By == "":
		j.Findings.Add(api.Block(api.ApprovalExpired, j.Database.ID,
			fmt.Sprintf("Nobody approved the plan within %s.", datafile.Duration(s.Request.ApprovalWait())),
			"Start the request again, and answer with stepup approve; approvalTimeout allows longer."))
		return
	case !decision.Approved:
		j.Findings.Add(api.Block(api.CancelledByPerson, j.Database.ID, decision.By+" rejected the plan.", "Nothing."))
	case decision.PlanID != j.Plan.ID:
		j.Findings.Add(api.Block(api.PlanMoved, j.Database.ID,
			fmt.Sprintf("%s approved the plan %s, and this run's is %s.", decision.By, decision.PlanID, j.Plan.ID), "Start the request again, and approve its plan."))
	default:
		g.PlanID = decision.PlanID
	}
	g.Approval = &decision
}
