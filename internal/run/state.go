// Package run holds the state of one execution, and decides what that state means: how long to wait,
// whether an outage may begin, and how the run has ended. It calls nothing outside the process.
// A method that answers a question never changes the state.
package run

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/plan"
)

// State is the one document that every handler takes and returns. encode.go has its form as JSON.
type State struct {
	Execution Execution `json:"-"`
	// Input is the execution's input, until it has been read into Request.
	Input json.RawMessage `json:"-"`
	// Request is as it was given, and is never modified.
	Request   api.Request `json:"request,omitzero"`
	StartedAt time.Time   `json:"startedAt,omitzero"`

	Phase Phase `json:"-"`
	Pace  Pace  `json:"pace,omitzero"`
	// Cleanup is the stage that every ending must pass through, while there is a copy or a green to clean up.
	Cleanup Stage `json:"-"`
	// Crash is set when a handler has failed for good, or the execution was stopped from outside.
	Crash *Crash `json:"-"`

	Production Job `json:"production,omitzero"`
	// Trial is the rehearsal's copy or green, while the workflow is upgrading that.
	Trial *Job  `json:"trial,omitempty"`
	Gates Gates `json:"gates,omitzero"`

	Rehearsal *api.Rehearsal `json:"rehearsal,omitempty"`
	Green     *Green         `json:"green,omitempty"`
	Analysis  Analysis       `json:"analysis,omitzero"`
	// WayBack is the record of this upgrade, or of the one that is being reverted.
	WayBack    *WayBack      `json:"wayBack,omitempty"`
	Queries    Queries       `json:"queries,omitzero"`
	Comparison Comparison    `json:"comparison,omitzero"`
	Snapshot   Snapshot      `json:"snapshot,omitzero"`
	Created    []api.Created `json:"created,omitempty"`
	// NothingClaimed is set for the report of an abort, if the store shows that the run has sent no upgrade.
	NothingClaimed bool `json:"-"`
	// Isolated holds when each group that the copy starts with was made.
	Isolated map[string]time.Time `json:"isolated,omitempty"`
	// Claimed is the number of the last Claim that this state knows of.
	Claimed int `json:"claimed,omitempty"`
}

// Execution identifies the run.
type Execution struct {
	ID   string `json:"id"`
	Name string `json:"name"`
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

// Snapshot is the one that the run's Restore leads back to.
type Snapshot struct {
	ARN     string       `json:"arn"`
	Version string       `json:"version"`
	Restore *api.Restore `json:"restore"`
	Taken   time.Time    `json:"taken,omitzero"`
}

// Green is a run's blue/green deployment.
type Green struct {
	Deployment string `json:"deployment,omitempty"`
	// Requested is set once this run has asked for the deployment, rather than adopting it.
	Requested bool `json:"requested,omitempty"`
	// LaggingSince is when green first showed a lag that an idle blue would explain.
	LaggingSince time.Time `json:"laggingSince,omitzero"`
	// Finished is set once green is on the target version with its groups in effect.
	Finished bool `json:"finished,omitempty"`
	// Analyzed is set once ANALYZE on green has ended, well or not.
	Analyzed bool `json:"analyzed,omitempty"`
	// Steady counts the readings in a row in which green was idle and caught up.
	Steady      int `json:"steady,omitempty"`
	Switchovers int `json:"switchovers,omitempty"`
	// RefusedSince is when RDS began to turn the switchover away.
	RefusedSince time.Time `json:"refusedSince,omitzero"`
	// UpgradingFrom and UpgradingUntil bound green's upgrade inside the deployment's creation.
	UpgradingFrom  time.Time `json:"upgradingFrom,omitzero"`
	UpgradingUntil time.Time `json:"upgradingUntil,omitzero"`
	// Hops are those that green took afterwards.
	Hops []api.Timing `json:"hops,omitempty"`
	// AbandonedAt is when the run began to remove green.
	AbandonedAt time.Time `json:"abandonedAt,omitzero"`
	// Unremovable is RDS's answer to that, if it came to nothing.
	Unremovable string `json:"unremovable,omitempty"`
}

// Begin starts the run on its request.
func (s *State) Begin(request api.Request) {
	s.Request, s.Input = request, nil
	s.Production = newJob(request, s.StartedAt)
}

// Job returns the job that the workflow is on: the trial while there is one, and otherwise production.
func (s *State) Job() *Job { return cmp.Or(s.Trial, &s.Production) }

// MayReplan reports whether nothing has been built on the plan yet, so that a new one can replace it.
func (s *State) MayReplan() bool {
	return !s.Production.Changed() && s.Production.Hop <= 1 && s.Cleanup == ""
}

// NoteCreated lists something that the run has made. Making it can keep the database busy for a
// little while, and that is waited for even if the request allows no wait for other people's work.
func (s *State) NoteCreated(created api.Created) {
	s.Inherit(created)
	s.Production.Patience = max(s.Production.Patience, StartLag)
}

// Inherit lists something that an earlier run has made for the upgrade that this one resumes.
func (s *State) Inherit(created api.Created) {
	if !slices.Contains(s.Created, created) {
		s.Created = append(s.Created, created)
	}
}

// ForgetCreated takes something off the list, once it has been removed.
func (s *State) ForgetCreated(name string) {
	s.Created = slices.DeleteFunc(s.Created, func(c api.Created) bool { return c.Name == name })
}

// Tags returns the tags of everything that the run creates.
func (s *State) Tags() map[string]string {
	return map[string]string{"stepup:database": s.Production.Database.ARN, plan.TargetTag: s.Production.Plan.To}
}
