package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

// timeoutMargin is how many seconds before its Task a function times out, so that a retry never
// overlaps an attempt that is still running.
const timeoutMargin = 10

// functionTimeouts reads each function's timeout, in seconds and by placeholder, off the
// definition, so that the two cannot drift apart.
func functionTimeouts(definition string) (map[string]int, error) {
	var machine struct {
		States map[string]struct {
			Type           string
			TimeoutSeconds int
			Parameters     struct{ FunctionName string }
		}
	}
	if err := json.Unmarshal([]byte(definition), &machine); err != nil {
		return nil, fmt.Errorf("reading the definition: %w", err)
	}
	timeouts := map[string]int{}
	for name, state := range machine.States {
		if state.Type != "Task" {
			continue
		}
		seconds := state.TimeoutSeconds - timeoutMargin
		if seconds < 1 {
			return nil, fmt.Errorf("the Task %s needs a TimeoutSeconds above %d", name, timeoutMargin)
		}
		placeholder := strings.Trim(state.Parameters.FunctionName, "${}")
		if other, shared := timeouts[placeholder]; !shared || seconds < other {
			timeouts[placeholder] = seconds
		}
	}
	return timeouts, nil
}
