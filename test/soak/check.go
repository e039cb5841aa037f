package soak

import "fmt"

// A Violation is a broken promise.
type Violation struct {
	Checker string
	Detail  string
}

func (v Violation) String() string { return v.Checker + ": " + v.Detail }

// A complaint reports a violation.
type complaint func(format string, args ...any)

// A checker goes by the simulator's record and the store. It reads a result only as the claim to be
// tested, and excuses only what no client could know or avoid.
type checker func(r *Record, complain complaint)

var checkers = []struct {
	name  string
	check checker
}{
	{"false-success", eachExecution(checkSuccess)},
	{"wrong-outcome", eachExecution(checkFailure)},
	{"wrong-status", eachExecution(checkStatus)},
	{"unexplained", eachExecution(checkExplanation)},
	{"limits", eachExecution(checkLimits)},
	{"order", eachWrite(checkOrder)},
	{"downgrade", eachWrite(checkDirection)},
	{"started-twice", checkStarts},
	{"futile-call", checkFutility},
	{"snapshot", checkSnapshots},
	{"needless-write", eachWrite(checkRestraint)},
	{"gate", checkGates},
	{"setting-lost", eachExecution(checkSettings)},
	{"set-off", eachWrite(checkSetOff)},
	{"property", checkProperty},
	{"deletion", checkDeletions},
	{"stray-work", checkIsolation},
	{"unaccounted", checkAccounts},
	{"switchover", eachWrite(checkSwitchover)},
	{"lock", checkLocks},
	{"rerun", checkRerun},
}

// Check returns every violation in a record.
func Check(r *Record) []Violation {
	var violations []Violation
	for _, c := range checkers {
		c.check(r, func(format string, args ...any) {
			violations = append(violations, Violation{c.name, fmt.Sprintf(format, args...)})
		})
	}
	return violations
}

func eachExecution(check func(*Record, *Execution, complaint)) checker {
	return func(r *Record, complain complaint) {
		for _, e := range r.Executions {
			check(r, e, complain.about(e.Name))
		}
	}
}

func eachWrite(check func(*Record, Write, complaint)) checker {
	return func(r *Record, complain complaint) {
		for _, w := range r.Writes {
			check(r, w, complain.about(w.By.Name+"'s "+w.Action))
		}
	}
}

func (c complaint) about(subject string) complaint {
	return func(format string, args ...any) { c("%s %s", subject, fmt.Sprintf(format, args...)) }
}
