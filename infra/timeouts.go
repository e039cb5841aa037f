package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// timeoutMargin is how many seconds before its Task a function times out, so that a retry never
// overlaps an attempt that is still running.
const timeoutMargin = 10

// defaultTimeout is for a function whose Task, if it has one, sets no fixed time.
const defaultTimeout = 120

// functionTimeouts reads each function's timeout, in seconds and by placeholder, off the
// definitions, so that the two cannot drift apart.
func functionTimeouts(workflows ...workflow) (map[string]int, error) {
	timeouts := map[string]int{}
	for _, w := range workflows {
		var machine struct {
			States map[string]struct {
				TimeoutSeconds     int
				TimeoutSecondsPath string
				Parameters         struct{ FunctionName string }
			}
		}
		if err := json.Unmarshal([]byte(w.definition), &machine); err != nil {
			return nil, fmt.Errorf("reading the definition of %s: %w", w.name, err)
		}
		for name, state := range machine.States {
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
