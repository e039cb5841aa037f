package soak

import (
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// A Record is what happened in a case. Its times are on stepup's clock, except inside the simulator's types.
type Record struct {
	Case        Case
	First, Last Truth
	Executions  []*Execution
	// Writes are the calls that asked RDS for a change, in order.
	Writes []Write
	// Happened holds when each of the scenario's happenings came about; zero if it did not.
	Happened []time.Time
	// Locks names the executions that hold a lock at the end.
	Locks []string
	Trace []Line
}

// An Execution is one run of the definition.
type Execution struct {
	Name    string
	Request api.Request
	// Rerun is set for one that was started after the faults had stopped.
	Rerun bool
	// Before and After are the truth at its start and its end, and Seen when it last read a database.
	Before, Seen, After Truth
	States              []string
	// Struck lists the faults that it met.
	Struck []FaultKind
	// LogsHidden is set if a fault kept it from the logs; see Fault.hidesLogsIn.
	LogsHidden bool
	// Answers are those that a person has given it.
	Answers []Answer

	Ending asl.Ending
	// Result is the claim that the checkers test. It is nil if nothing was reported.
	Result *api.Result
	// Stopped is set if it was aborted.
	Stopped bool
	// GaveUp is set if a step failed more often than the definition retries it.
	GaveUp bool
	// Crashes are the handlers' panics and unexpected errors.
	Crashes        []string
	LargestPayload int
	// KeptLock is set if it still held a lock after its end, and CouldRelease if nothing hindered its last report.
	KeptLock, CouldRelease bool
	// Stored is the outcome that the store held for it after its end.
	Stored api.Outcome
}

// Outcome is what the execution claims; nothing if it never reported.
func (e *Execution) Outcome() api.Outcome {
	if e.Result == nil {
		return ""
	}
	return e.Result.Outcome
}

func (e *Execution) met(kinds ...FaultKind) bool {
	return slices.ContainsFunc(e.Struck, func(k FaultKind) bool { return slices.Contains(kinds, k) })
}

// A Write is a call for a change, with the circumstances in which it arrived.
type Write struct {
	simulator.Call
	By     *Execution
	Before Truth
	// Launched are the upgrades that it set going, as indexes into a later truth's.
	Launched []int
	// Holders names the executions that held a lock.
	Holders []string
	// Stale is set if the handler had been given a stale read, and Unheard if its execution never learned of the reply.
	Stale, Unheard bool
	// Cancelled and Approved say what a person had done before the handler began.
	Cancelled, Approved bool
}

func (w Write) accepted() bool { return w.ErrorCode == "" }

func (w Write) version() string { return w.Params.Get("EngineVersion") }

// subject returns the database that the call modifies or reboots.
func (w Write) subject() (simulator.DatabaseState, bool) {
	switch w.Action {
	case "ModifyGlobalCluster":
		return w.Before.database(w.Params.Get("GlobalClusterIdentifier"))
	case "ModifyDBCluster", "RebootDBCluster":
		return w.Before.database(w.Params.Get("DBClusterIdentifier"))
	case "ModifyDBInstance", "RebootDBInstance":
		return w.Before.database(w.Params.Get("DBInstanceIdentifier"))
	}
	return simulator.DatabaseState{}, false
}

func (w Write) modifiesMember() bool {
	_, ok := w.subject()
	return ok && w.accepted()
}

// surelyHeard reports whether the reply has reached the execution. Of a doubled invocation's, it may not have.
func (w Write) surelyHeard() bool { return !w.Unheard && !w.By.met(InvokeAgain, InvokeTwice) }

func (r *Record) writesBy(e *Execution) []Write {
	return where(r.Writes, func(w Write) bool { return w.By == e })
}

func (r *Record) overlapped(e *Execution) bool {
	return slices.ContainsFunc(r.Executions, func(other *Execution) bool {
		return other != e && !other.Before.At.After(e.After.At) && !other.After.At.Before(e.Before.At)
	})
}

// meddledWith reports whether one of the scenario's happenings fell into an execution.
func (r *Record) meddledWith(e *Execution) bool {
	return slices.ContainsFunc(r.Happened, e.spans)
}

func (e *Execution) spans(t time.Time) bool { return !t.Before(e.Before.At) && !t.After(e.After.At) }

// upgrades returns the upgrades that were running at some time during the execution, as of its end.
func (e *Execution) upgrades() []simulator.Upgrade {
	var during []simulator.Upgrade
	for i, u := range e.After.Upgrades {
		if i >= len(e.Before.Upgrades) || e.Before.Upgrades[i].Outcome == simulator.Running {
			during = append(during, u)
		}
	}
	return during
}

func where[T any](items []T, fits func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !fits(item) })
}
