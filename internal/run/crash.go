package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

// A Crash is what a Catch records.
type Crash struct {
	Error string `json:"Error"`
	Cause string `json:"Cause"`
	// At is when the execution closed, where that is known.
	At time.Time `json:"-"`
}

// Aborted is the Error of a Crash that stands for an execution stopped from outside.
const Aborted = "Aborted"

// A Closure is what Step Functions says of an execution that has closed: the detail of its status change event.
type Closure struct {
	ExecutionARN string    `json:"executionArn"`
	Name         string    `json:"name"`
	Status       string    `json:"status"`
	Input        string    `json:"input"`
	Error        string    `json:"error"`
	Cause        string    `json:"cause"`
	At           time.Time `json:"-"`
}

// Crash stands for the way in which the execution closed.
func (c Closure) Crash() *Crash {
	if c.Status == "ABORTED" {
		return &Crash{Error: Aborted, At: c.At}
	}
	return &Crash{Error: cmp.Or(c.Error, c.Status), Cause: c.Cause, At: c.At}
}

// Reported returns the result that a failed execution has as its cause, if it got as far as its report.
func (c Closure) Reported() (result api.Result, ok bool) {
	return result, json.Unmarshal([]byte(c.Cause), &result) == nil && result.Outcome != ""
}

// Recover returns the state from which to judge an execution that closed without a report: stopping
// one runs no Catch. Last is the last state that anyone has of it, or nil if it recorded none.
func Recover(last *State, c Closure) *State {
	s := *cmp.Or(last, &State{Phase: Planning})
	s.Execution = cmp.Or(s.Execution, Execution{ID: c.ExecutionARN, Name: c.Name})
	if s.Crash = c.Crash(); s.Request.Database == "" && s.Input == nil {
		s.Input = []byte(c.Input)
	}
	return &s
}

func (s *State) crashFindings() api.Findings {
	const again = "Run the same request again: it reads the live state and carries on."
	if s.Crash == nil {
		return nil
	} else if s.Crash.Error == Aborted {
		return api.Findings{api.Block(api.CancelledByPerson, s.asked().Database, "The execution was stopped or timed out. Any operation that RDS has already accepted continues.", again)}
	}
	// A function's error comes as JSON. Any other cause is plain text, or empty.
	var lambdaError struct {
		Message string `json:"errorMessage"`
	}
	if json.Unmarshal([]byte(s.Crash.Cause), &lambdaError) != nil {
		lambdaError.Message = s.Crash.Cause
	}
	return api.Findings{api.Block(api.StepCrashed, s.asked().Database,
		fmt.Sprintf("A step failed and will not be retried (%s): %.500s.", s.Crash.Error, cmp.Or(lambdaError.Message, "no cause was given")), again)}
}
