// Package run holds the state of a run.
package run

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// A Stage is where a handler sends the run next. The definition's Choice states route on it.
type Stage string

// The stages.
const (
	ToValidate  Stage = "validate"
	ToPrepare   Stage = "prepare"
	ToInspect   Stage = "inspect"
	ToAnalyze   Stage = "analyze"
	ToRehearse  Stage = "rehearse"
	ToBlueGreen Stage = "blue-green"
	ToApproval  Stage = "approval"
	ToSecondary Stage = "secondary"
	ToPrimary   Stage = "primary"
	ToPoll      Stage = "poll"
	ToWait      Stage = "wait" // and then the same handler again
	ToLogs      Stage = "logs"
	ToSettings  Stage = "settings"
	ToReport    Stage = "report"
)

// State is the one document that every handler takes and returns.
// The definition reads next, waitSeconds and tidy, so none of them may be omitted.
type State struct {
	SchemaVersion int       `json:"schemaVersion"`
	Execution     Execution `json:"execution"`
	// Input is the execution's input, until it has been read into Request.
	Input   json.RawMessage `json:"input,omitempty"`
	Request api.Request     `json:"request,omitzero"`

	Next        Stage `json:"next"`
	WaitSeconds int   `json:"waitSeconds"`
	// Tidy is the stage that every ending must pass through, while there is a stand-in to see to.
	Tidy Stage `json:"tidy"`
	// Waiting says, for people, what the run is waiting for besides an upgrade.
	Waiting      string    `json:"waiting,omitempty"`
	WaitingSince time.Time `json:"waitingSince,omitzero"`

	StartedAt time.Time `json:"startedAt,omitzero"`
	// ChangedAt is when RDS first accepted a change to a member, or was found at work on the upgrade.
	ChangedAt time.Time `json:"changedAt,omitzero"`

	// PausedAt is when the run came to a closed gate, and Paused how long it has stood at earlier ones
	// since its first change. That time does not count towards the deadline.
	PausedAt time.Time     `json:"pausedAt,omitzero"`
	Paused   time.Duration `json:"paused,omitempty"`
	// OpensAt is when the window that the run is waiting for opens.
	OpensAt time.Time `json:"opensAt,omitzero"`
	// Answer is set by the definition: the output of the approval's token, or why there is none.
	Answer   json.RawMessage `json:"answer,omitempty"`
	Approval *api.Decision   `json:"approval,omitempty"`
	Alarms   []api.Alarm     `json:"alarms,omitempty"`

	// Began is the shape of the database when it was planned: members, roles and sources.
	Began    string            `json:"began,omitempty"`
	Database database.Database `json:"database,omitzero"`
	ReadAt   time.Time         `json:"readAt,omitzero"`
	Plan     plan.Plan         `json:"plan,omitzero"`
	// Hop is the hop in hand, counted from 1; 0 while settings owed from an earlier run are restored.
	Hop int `json:"hop,omitempty"`
	// Prepared is set once that hop's snapshot and groups are ready.
	Prepared bool `json:"prepared,omitempty"`
	// Completed is set once the last hop has ended with every step done.
	Completed bool `json:"completed,omitempty"`
	// Claimed is the number of the last Claim that this state knows of.
	Claimed int `json:"claimed,omitempty"`
	// Acted holds when each group was attached and each node rebooted, so that neither is done twice.
	Acted map[string]time.Time `json:"acted,omitempty"`

	Analysis  Analysis       `json:"analysis,omitzero"`
	Aside     *Aside         `json:"aside,omitempty"`
	Rehearsal *api.Rehearsal `json:"rehearsal,omitempty"`
	Green     *Green         `json:"green,omitempty"`

	Created []api.Created `json:"created,omitempty"`
	// Snapshot is the ARN of the snapshot that Restore leads back to.
	Snapshot        string       `json:"snapshot,omitempty"`
	SnapshotVersion string       `json:"snapshotVersion,omitempty"`
	Restore         *api.Restore `json:"restore,omitempty"`
	Findings        api.Findings `json:"findings,omitempty"`
	// Crash is set by the definition when a handler has failed for good.
	Crash *Crash `json:"crash,omitempty"`
}

// A Claim is stored before each upgrade call. No such call has an idempotency token, and RDS may
// show nothing of one for minutes, so only this tells a run what its other invocations have sent.
type Claim struct {
	// Number counts the run's calls, from 1.
	Number int `json:"number"`
	// Member is the ARN of the member whose step makes the call.
	Member string    `json:"member"`
	At     time.Time `json:"at"`
}

// Analysis is how far ANALYZE has come after the upgrade.
type Analysis struct {
	Cursor  json.RawMessage `json:"cursor,omitempty"`
	Faults  int             `json:"faults,omitempty"`
	Trouble string          `json:"trouble,omitempty"`
}

// Execution identifies the run.
type Execution struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// A Crash is what a Catch records.
type Crash struct {
	Error string `json:"Error"`
	Cause string `json:"Cause"`
}

// Aborted is the Error of a Crash that stands for an execution stopped from outside.
const Aborted = "Aborted"

// CrashOf stands for the way in which Step Functions says that an execution closed.
func CrashOf(status, name, cause string) *Crash {
	if status == "ABORTED" {
		return &Crash{Error: Aborted}
	}
	return &Crash{Error: cmp.Or(name, status), Cause: cause}
}

// CurrentHop returns the hop in hand.
func (s *State) CurrentHop() plan.Hop { return s.Plan.Hops[s.Hop-1] }

// Attachments returns the groups that must be in place when the hop in hand ends.
func (s *State) Attachments() []database.Attachment {
	if s.Hop == 0 {
		return s.Plan.Owed
	}
	return s.CurrentHop().Groups
}

// Steps returns the current hop's steps of one action, for updating in place.
func (s *State) Steps(action api.Action) []*api.Step {
	var steps []*api.Step
	for i := range s.Plan.Steps {
		if step := &s.Plan.Steps[i]; step.Hop == s.Hop && step.Action == action {
			steps = append(steps, step)
		}
	}
	return steps
}

// Member returns a step's member as last read. One that has vanished is neither ready nor upgraded.
func (s *State) Member(step *api.Step) database.Member {
	if m, ok := s.Database.Member(step.Member.ARN); ok {
		return m
	}
	return database.Member{Node: database.Node{Ref: step.Member, Version: step.From, Status: "deleting"}}
}

// Changed reports whether RDS has accepted a change to any member.
func (s *State) Changed() bool { return !s.ChangedAt.IsZero() }

// MarkChanged notes the time of the first change.
func (s *State) MarkChanged(now time.Time) {
	if !s.Changed() {
		s.ChangedAt, s.Paused = now, 0
	}
}
