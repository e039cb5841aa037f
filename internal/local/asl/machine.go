// Package asl runs an Amazon States Language definition in this process, on any clock.
//
// It implements only the subset that stepup's definitions use, and refuses everything else when
// parsing, so that a definition cannot lean on a feature that local runs would silently ignore.
// Within the subset it keeps Step Functions' limits and error names.
package asl

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// A Machine is a parsed definition. It is immutable, and may run many executions at once.
type Machine struct {
	startAt string
	states  map[string]state
}

// A state is one node of the graph.
type state interface {
	// execute returns where to go next and with what, or an error: a *failure if the execution
	// fails, anything else if it is aborted.
	execute(r *run, input document) (next string, output document, err error)
	// successors lists every state that execute may name.
	successors() []string
}

// Parse checks a definition, after replacing each ${Placeholder} as CloudFormation would.
func Parse(definition string, substitutions map[string]string) (*Machine, error) {
	definition, err := substitute(definition, substitutions)
	if err != nil {
		return nil, err
	}
	var top graph
	if err := decodeOnly([]byte(definition), &top, "Comment", "StartAt", "States"); err != nil {
		return nil, fmt.Errorf("definition: %w", err)
	}
	return top.parse()
}

// A graph is the states of a definition, or of a Map's iterations.
type graph struct {
	StartAt string
	States  map[string]json.RawMessage
}

func (g graph) parse() (*Machine, error) {
	if g.States[g.StartAt] == nil {
		return nil, fmt.Errorf("definition: StartAt %q is not a state", g.StartAt)
	}
	m := &Machine{startAt: g.StartAt, states: make(map[string]state, len(g.States))}
	for _, name := range slices.Sorted(maps.Keys(g.States)) {
		s, err := parseState(g.States[name])
		if err != nil {
			return nil, fmt.Errorf("state %q: %w", name, err)
		}
		for _, next := range s.successors() {
			if next == "" || g.States[next] == nil {
				return nil, fmt.Errorf("state %q: Next %q is not a state", name, next)
			}
		}
		m.states[name] = s
	}
	return m, nil
}

var placeholder = regexp.MustCompile(`\$\{[^}]*\}`)

func substitute(definition string, substitutions map[string]string) (string, error) {
	var missing []string
	definition = placeholder.ReplaceAllStringFunc(definition, func(match string) string {
		value, ok := substitutions[match[2:len(match)-1]]
		if !ok && !slices.Contains(missing, match) {
			missing = append(missing, match)
		}
		quoted := encode(value)
		return string(quoted[1 : len(quoted)-1])
	})
	if missing != nil {
		return "", fmt.Errorf("definition: no substitution for %v", missing)
	}
	return definition, nil
}

func parseState(raw json.RawMessage) (state, error) {
	var head struct{ Type string }
	if err := json.Unmarshal(raw, &head); err != nil {
		return nil, err
	}
	only := func(s state, fields ...string) (state, error) {
		if err := decodeOnly(raw, s, append(fields, "Type", "Comment")...); err != nil {
			return nil, err
		}
		if s, ok := s.(interface{ check() error }); ok {
			if err := s.check(); err != nil {
				return nil, err
			}
		}
		return s, nil
	}
	switch head.Type {
	case "Pass":
		return only(new(pass), "Parameters", "OutputPath", "Next")
	case "Task":
		return only(new(task), "Resource", "Parameters", "ResultPath", "OutputPath", "TimeoutSeconds", "TimeoutSecondsPath", "Retry", "Catch", "Next")
	case "Map":
		return only(new(inlineMap), "ItemsPath", "MaxConcurrency", "ItemProcessor", "ResultPath", "Catch", "Next")
	case "Choice":
		return only(new(choice), "Choices", "Default")
	case "Wait":
		return only(new(wait), "SecondsPath", "Next")
	case "Succeed":
		return only(new(succeed), "OutputPath")
	case "Fail":
		return only(new(fail), "Error", "ErrorPath", "Cause", "CausePath")
	default:
		return nil, fmt.Errorf("the state type %q is not implemented", head.Type)
	}
}

// decodeOnly decodes an object that may have only the named fields. DisallowUnknownFields would
// not do: it ignores letter case, and lets through null, which has a meaning of its own in ASL.
func decodeOnly(raw []byte, into any, allowed ...string) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(allowed, name) {
			return fmt.Errorf("the field %q is not implemented", name)
		}
		if string(fields[name]) == "null" {
			return fmt.Errorf("null for the field %q is not implemented", name)
		}
	}
	return json.Unmarshal(raw, into)
}
