package soak

import "slices"

// The checks on unfinished and on naming the cause are waived only as this file says. docs/evidence.md lists the same.

// cutShort reports whether the execution was reported from an older state than its last step's.
func (e *Execution) cutShort() bool { return e.Stopped || e.GaveUp }

// lostSightOfAChange reports whether the execution could not know what became of a change, which the
// table of outcomes also calls unfinished. Prepare is the first step after which one may be sent.
func (e *Execution) lostSightOfAChange() bool {
	return e.cutShort() && (slices.Contains(e.States, "Prepare") || len(e.upgrades()) > 0)
}

// couldNotReadLogs reports whether a fault kept the execution from the log of a failed upgrade.
func (e *Execution) couldNotReadLogs() bool { return e.cutShort() || e.LogsHidden }

// hidesLogsIn reports whether the fault, striking in a state, gives the step that reads the logs an
// old answer, or none in all of the SDK's tries.
func (f Fault) hidesLogsIn(state string) bool {
	unanswered := f.Tries == 0 && (f.Kind == Throttle || f.Kind == ServerError || f.Kind == LostReply)
	return state == "CheckUpgradeLogs" && (unanswered || f.Kind == StaleRead)
}
