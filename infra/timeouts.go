package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// timeoutMargin is how many seconds before its Task a function times out, so that a retry never
// overlaps an attempt that is still running.
const timeoutMargin = 10

// defaultTimeout is for a function whose Task, if it has one, sets no fixed time.
const defaultTimeout = 120

// A graph is the states of a definition, or of a Map's iterations.
type graph struct{ States map[string]state }

type state struct {
	TimeoutSeconds     int
	TimeoutSecondsPath string
	Parameters         struct{ FunctionName string }
	ItemProcessor      graph
}

// all returns the states with those inside them. No two states of a definition share a name.
func (g graph) all() map[string]state {
	states := map[string]state{}
	for name, s := range g.States {
		states[name] = s
		maps.Copy(states, s.ItemProcessor.all())
	}
	return states
}

// functionTimeouts reads each function's timeout, in seconds and by placeholder, off the
// definitions, so that the two cannot drift apart.
func functionTimeouts(machines ...machine) (map[string]int, error) {
	timeouts := map[string]int{}
	for _, w := range machines {
		var machine graph
		if err := json.Unmarshal([]byte(w.definition), &machine); err != nil {
			return nil, fmt.Errorf("reading the definition of %s: %w", w.name, err)
		}
		for name, state := range machine.all() {
			placeholder := strings.Trim(state.Parameters.FunctionName, "${}")
			if placeholder == "" || state.TimeoutSecondsPath != "" {
				continue
			}
			seconds := state.TimeoutSeconds - timeoutMargin
			if seconds < 1 {
				return nil, fmt.Errorf("the Task %s needs a TimeoutSeconds above %d", name, timeoutMargin)
			}
			if other, shared := timeouts[placeholder]; !shared || seconds < other {
				timeouts[placeholder] = seconds
			}
		}
	}
	return timeouts, nil
}
