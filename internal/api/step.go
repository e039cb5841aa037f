package api

import (
	"time"

	"github.com/stepup-rds/stepup/internal/database"
)

// An Action is a kind of step.
type Action string

// The actions, in the order in which a hop takes them.
const (
	Rehearse        Action = "rehearse"
	CarryGroups     Action = "carry-groups"
	TakeSnapshot    Action = "snapshot"
	UpgradeMember   Action = "upgrade"
	RestoreSettings Action = "restore-settings"
	BuildGreen      Action = "build-green"
	SwitchOver      Action = "switch-over"
	Analyze         Action = "analyze"
	Follow          Action = "follow"
)

// The actions of a revert, in order, and that of a keep.
const (
	Compare           Action = "compare"
	RestoreBackup     Action = "restore"
	ReadyOldBlue      Action = "ready-old-blue"
	StopWrites        Action = "stop-writes"
	SetAside          Action = "set-aside"
	Release           Action = "end-replication"
	TakeName          Action = "take-name"
	Open              Action = "open"
	RemoveReplication Action = "remove-replication"
)

// A Call is the RDS operation that starts an upgrade.
type Call string

// The calls.
const (
	ModifyDBInstance    Call = "ModifyDBInstance"
	ModifyDBCluster     Call = "ModifyDBCluster"
	ModifyGlobalCluster Call = "ModifyGlobalCluster"
)

// A StepStatus says how far a step has come.
type StepStatus string

// The statuses of a step.
const (
	StepPlanned   StepStatus = "planned"
	StepWatching  StepStatus = "watching"  // something that may be this upgrade is queued or under way
	StepUncertain StepStatus = "uncertain" // the call was sent, and no answer came
	StepRequested StepStatus = "requested"
	StepRunning   StepStatus = "running"
	StepDone      StepStatus = "done"
	StepFailed    StepStatus = "failed"
	StepRefused   StepStatus = "refused"
	StepSkipped   StepStatus = "skipped"
)

// InFlight reports whether RDS may be at work on the step.
func (s StepStatus) InFlight() bool {
	return s == StepWatching || s == StepUncertain || s == StepRequested || s == StepRunning
}

// A Step is one thing done to one member.
type Step struct {
	// Hop counts from 1. Settings owed from an earlier run are hop 0.
	Hop     int          `json:"hop"`
	Action  Action       `json:"action"`
	Member  database.Ref `json:"member"`
	Summary string       `json:"summary"`
	Outage  bool         `json:"outage"`
	From    string       `json:"from,omitempty"`
	To      string       `json:"to,omitempty"`
	Major   bool         `json:"major,omitempty"`
	// Call is empty for a member that RDS upgrades along with the primary.
	Call Call `json:"call,omitempty"`
	// First marks a secondary: a member that is upgraded before the primary.
	First bool `json:"first,omitempty"`
	// Expendable marks a replica that the request consents to lose.
	Expendable bool       `json:"expendable,omitempty"`
	Status     StepStatus `json:"status"`
	StartedAt  time.Time  `json:"startedAt,omitzero"`
	// UpgradingAt is when RDS was first seen to show the upgrade as under way.
	UpgradingAt time.Time `json:"upgradingAt,omitzero"`
	FinishedAt  time.Time `json:"finishedAt,omitzero"`
	Watch       Watch     `json:"watch,omitzero"`
}

// Begin moves a step to a status in which it is under way.
func (s *Step) Begin(status StepStatus, now time.Time) {
	s.Status, s.StartedAt, s.Watch.IdleSince, s.Watch.Refusal = status, now, now, ""
}

// End moves a step to its last status.
func (s *Step) End(status StepStatus, now time.Time) {
	s.Status, s.FinishedAt = status, now
	if s.StartedAt.IsZero() && status == StepDone {
		s.StartedAt = now
	}
}

// Watch is what the poll loop remembers of a step between rounds. It is left out of the result.
type Watch struct {
	// After bounds this attempt: events and logs from that time or earlier belong to another.
	After time.Time `json:"after,omitzero"`
	// IdleSince is when RDS was last seen at work on the member.
	IdleSince time.Time `json:"idleSince,omitzero"`
	// Began is set once RDS has shown, by a status or an event, that it began the attempt.
	Began bool `json:"began,omitempty"`
	// Watched is set once a change found on the member has been watched without becoming this upgrade.
	Watched bool `json:"watched,omitempty"`
	// Refusal is RDS's last answer to a call that is worth repeating.
	Refusal string `json:"refusal,omitempty"`
}
