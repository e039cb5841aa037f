package statemachine_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/statemachine"
)

type state struct {
	States        map[string]state
	ItemProcessor *state
	Parameters    struct{ FunctionName string }
	Retry         []retrier
}

type retrier struct {
	ErrorEquals                                   []string
	IntervalSeconds, MaxDelaySeconds, MaxAttempts int
	BackoffRate                                   float64
	JitterStrategy                                string
}

// functionTasks returns the states that invoke a function, by name.
func (s state) functionTasks() map[string]state {
	tasks := map[string]state{}
	for name, each := range s.States {
		if each.ItemProcessor != nil {
			maps.Copy(tasks, each.ItemProcessor.functionTasks())
		} else if each.Parameters.FunctionName != "" {
			tasks[name] = each
		}
	}
	return tasks
}

// The language cannot share a Retry between states, so each has a copy.
func TestEveryFunctionIsRetriedAlike(t *testing.T) {
	tasks := map[string]state{}
	for _, text := range []string{statemachine.Upgrade, statemachine.Fleet} {
		var definition state
		if err := json.Unmarshal([]byte(text), &definition); err != nil {
			t.Fatal(err)
		}
		maps.Copy(tasks, definition.functionTasks())
	}
	for name, task := range tasks {
		want := slices.Clone(tasks["PollStatus"].Retry)
		switch name {
		case "InspectDatabase", "AnalyzeDatabase": // each attempt may take a quarter of an hour
			want[1].MaxAttempts = 2
		case "AwaitApproval": // its timeout means that nobody answered
			want[1].ErrorEquals = slices.DeleteFunc(slices.Clone(want[1].ErrorEquals), func(e string) bool { return e == "States.Timeout" })
		}
		if diff := cmp.Diff(want, task.Retry); diff != "" {
			t.Errorf("the Retry of %s (+) differs from that of PollStatus (-):\n%s", name, diff)
		}
	}
}

// Lambda reclaims an idle function, which then fails for some minutes while it is restored.
func TestAnInactiveFunctionIsWaitedFor(t *testing.T) {
	var definition state
	if err := json.Unmarshal([]byte(statemachine.Upgrade), &definition); err != nil {
		t.Fatal(err)
	}
	retriers := definition.States["InspectDatabase"].Retry
	for _, name := range []string{"ResourceNotReady", "ResourceConflict", "ENINotReady", "CodeArtifactUserPending"} {
		i := slices.IndexFunc(retriers, func(r retrier) bool { return slices.Contains(r.ErrorEquals, "Lambda."+name+"Exception") })
		if i < 0 || retriers[i].MaxAttempts*retriers[i].IntervalSeconds < 15*60 {
			t.Errorf("Lambda.%sException is not retried for a quarter of an hour", name)
		}
	}
}
