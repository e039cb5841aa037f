package asl_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/local/asl"
)

func tokenTask(more string) string {
	return `{"Type":"Task","Resource":"arn:aws:states:::lambda:invoke.waitForTaskToken","TimeoutSecondsPath":"$.s","ResultPath":"$.answer",
		"Parameters":{"FunctionName":"f","Payload":{"token.$":"$$.Task.Token"}},"Next":"Done"` + more + `}`
}

func TestTaskToken(t *testing.T) {
	const retryOnce = `,"Retry":[{"ErrorEquals":["States.Timeout"],"MaxAttempts":1}]`
	for name, tc := range map[string]struct {
		more, input   string
		function      error
		answers       []string // empty for a timeout
		output, error string
	}{
		"answered":            {"", `{"s":60}`, nil, []string{`{"ok":true}`}, `"answer":{"ok":true}`, ""},
		"timed out":           {"", `{"s":60}`, nil, []string{""}, "", "States.Timeout"},
		"timed out, caught":   {catchAll, `{"s":60}`, nil, []string{""}, `"Error":"States.Timeout"`, ""},
		"timed out, retried":  {retryOnce, `{"s":60}`, nil, []string{"", "1"}, `"answer":1`, ""},
		"the function fails":  {"", `{"s":60}`, named("Withdrawn"), nil, "", "Withdrawn"},
		"no timeout to go by": {catchAll, `{}`, nil, nil, "", "States.Runtime"},
		"a timeout of zero":   {catchAll, `{"s":0}`, nil, nil, "", "States.Runtime"},
	} {
		t.Run(name, func(t *testing.T) {
			var given string
			awaited := map[string]bool{}
			ending, err := parse(t, tokenTask(tc.more)).Run(t.Context(), asl.Execution{
				ID: "id", Input: []byte(tc.input), Clock: new(clock),
				Invoke: func(_ context.Context, _ string, payload []byte) ([]byte, error) {
					given = string(payload)
					return []byte(`"counts for nothing"`), tc.function
				},
				Await: func(_ context.Context, token string, timeout time.Duration) ([]byte, error) {
					if given != `{"token":"`+token+`"}` || awaited[token] || timeout != time.Minute {
						t.Fatalf("awaited %q for %v, after %v; the function was given %s", token, timeout, awaited, given)
					}
					answer := tc.answers[len(awaited)]
					if awaited[token] = true; answer == "" {
						return nil, nil
					}
					return []byte(answer), nil
				},
			})
			if err != nil || ending.Error != tc.error || !strings.Contains(string(ending.Output), tc.output) || len(awaited) != len(tc.answers) {
				t.Errorf("after %d waits: output %s, error %q, %v", len(awaited), ending.Output, ending.Error, err)
			}
		})
	}
}

func TestAbortWhileAwaitingRunsNoCatch(t *testing.T) {
	ending, err := parse(t, tokenTask(catchAll)).Run(t.Context(), asl.Execution{
		Input: []byte(`{"s":60}`), Clock: new(clock), Invoke: echo,
		Await: func(context.Context, string, time.Duration) ([]byte, error) { return nil, context.Canceled },
	})
	if !errors.Is(err, context.Canceled) || ending.Succeeded {
		t.Errorf("got %+v, %v", ending, err)
	}
}

func TestTaskTokenNeedsItsOwnTimeout(t *testing.T) {
	for _, states := range []string{
		strings.Replace(tokenTask(""), `"TimeoutSecondsPath":"$.s",`, "", 1), tokenTask(`,"TimeoutSeconds":5`), task(`,"TimeoutSecondsPath":"$.s"`),
	} {
		if _, err := asl.Parse(definition(states), map[string]string{"Partition": "aws"}); err == nil || !strings.Contains(err.Error(), "TimeoutSecondsPath") {
			t.Errorf("%s gives %v", states, err)
		}
	}
}
