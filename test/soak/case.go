// Package soak runs the shipped definition and handlers against the simulated RDS while things go
// wrong, and holds what happened to stepup's promises.
//
// [Generate] turns a seed into a [Case], [Play] turns a case into a [Record], and [Check] turns a
// record into violations. A new feature adds an entry to generators, and its rules to checkers.
//
// A case replays with the same states, writes, times and results. Only reads that a handler makes
// side by side can differ: in their order, and in how many are sent once one of them has failed.
// So no fault depends on the order in which reads arrive.
package soak

import (
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// A Case is everything that decides a simulation.
type Case struct {
	// Seed also settles the order of what happens at the same moment.
	Seed     uint64
	Scenario simulator.Scenario
	Request  api.Request

	// Want is how the request ends when nothing goes wrong.
	Want api.Outcome
	// Goal is the lowest version that satisfies the request.
	Goal string `json:",omitempty"`
	// Obstacle is why no rerun may be able to finish, such as an upgrade that never ends.
	Obstacle string `json:",omitempty"`

	Faults []Fault `json:",omitempty"`
	// Rivals start the same request so long after the first execution.
	Rivals []simulator.Duration `json:",omitempty"`
	// Restarts start it again so long after an execution without success, while the faults last.
	Restarts []simulator.Duration `json:",omitempty"`
	// Answer is what a person says to a request for approval, while the faults last.
	Answer Answer `json:",omitempty"`

	// Deployed has aborts reported as the stack does it, and lets the store ask whether a lock's holder is running.
	Deployed bool `json:",omitempty"`
	// Punctual ends every Wait state on time. Otherwise long waits overrun, which saves most of the polls.
	Punctual bool `json:",omitempty"`
	// Traits name what the generator chose, for the tally.
	Traits []string `json:",omitempty"`
}

// An Answer is a person's reaction to a request for approval.
type Answer string

// The answers.
const (
	Approve Answer = ""
	Reject  Answer = "reject"
	Ignore  Answer = "ignore"
)

// A Fault strikes the workflow from outside RDS. What RDS and its other users do is in the scenario.
type Fault struct {
	Kind FaultKind
	// State is where it strikes; by default in any. It lets Skip visits or invocations pass, and then
	// strikes Count of them, by default one. Only the first fault that fits an invocation strikes it.
	State       string `json:",omitempty"`
	Skip, Count int    `json:",omitempty"`
	// Call is how the names of the calls that it strikes begin: "Modify", "DescribeEvents", "store".
	// It lets After of them pass, which must be zero for a fault that fails reads.
	Call  string `json:",omitempty"`
	After int    `json:",omitempty"`
	// Tries is how many of the SDK's tries at one request are struck; by default all.
	Tries int `json:",omitempty"`
}

// A FaultKind is a way to go wrong.
type FaultKind string

// The kinds of fault.
const (
	Throttle    FaultKind = "throttling"
	ServerError FaultKind = "server error"
	// LostReply carries the call out and drops the connection.
	LostReply FaultKind = "lost reply"
	// StaleRead repeats an earlier invocation's reply, if that is no older than maxStaleness.
	StaleRead FaultKind = "stale read"

	KillBefore FaultKind = "Lambda killed before a call"
	KillAfter  FaultKind = "Lambda killed after a call"
	// InvokeAgain runs a handler a second time on the same input, and InvokeTwice runs two at once.
	InvokeAgain FaultKind = "Lambda invoked again"
	InvokeTwice FaultKind = "Lambda invoked twice at once"

	// Abort stops the execution as it enters a state, and Vanish does so with nobody left to report it.
	Abort  FaultKind = "execution aborted"
	Vanish FaultKind = "execution vanished"
	// AbortInFlight stops and reports a deployed execution at a call. As in AWS, the Lambda runs on.
	AbortInFlight FaultKind = "execution aborted under a Lambda"
	Cancel        FaultKind = "cancel"

	StoreDown      FaultKind = "store down"
	StoreLostReply FaultKind = "store reply lost"
	TopicDown      FaultKind = "topic down"
)

// maxStaleness is how far a stale read may lag.
const maxStaleness = time.Minute

func (k FaultKind) strikesOnEntry() bool { return k == Abort || k == Vanish }
