package asl

import (
	"encoding/json"
	"fmt"
	"regexp"
)

var (
	startExecution = regexp.MustCompile(`^arn:aws[a-z-]*:states:::states:startExecution\.sync:2$`)
	executionName  = regexp.MustCompile(`^[\w-]{1,80}$`)
)

func (s *task) startsChild() bool { return startExecution.MatchString(s.Resource) }

// A child is the Parameters of states:startExecution.
type child struct {
	StateMachineArn string
	NamePath        path `json:"Name.$"`
	InputPath       path `json:"Input.$"`
}

func (c *child) complete() bool {
	return c.StateMachineArn != "" && c.NamePath.given() && c.InputPath.given()
}

// run waits for a child execution. Its description is the result, or the cause if it has failed.
func (c *child) run(r *run, input document) (document, error) {
	named, err := c.NamePath.read(r, input)
	if err != nil {
		return nil, err
	}
	if input, err = c.InputPath.read(r, input); err != nil {
		return nil, err
	}
	if err := r.record(4); err != nil { // TaskScheduled, TaskStarted, TaskSubmitted, and how it ended
		return nil, err
	}
	name, _ := named.text()
	if !executionName.MatchString(name) {
		return nil, failf("StepFunctions.InvalidNameException", "%s cannot name an execution", named)
	}
	ending, err := r.Child(r.ctx, c.StateMachineArn, name, input)
	if err != nil {
		return nil, err
	} else if r.ctx.Err() != nil {
		return nil, r.ctx.Err()
	}
	description := struct {
		Cause, Error string `json:",omitempty"`
		Input        json.RawMessage
		Name         string
		Output       json.RawMessage `json:",omitempty"`
		Status       string
	}{ending.Cause, ending.Error, json.RawMessage(input), name, ending.Output, "SUCCEEDED"}
	if !ending.Succeeded {
		description.Status = "FAILED"
		return nil, &failure{name: errorTaskFailed, cause: fmt.Sprintf("%.*s", maxCauseRunes, encode(description))}
	}
	result := encode(description)
	return result, checkSize(result)
}
