package asl_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/lambda/messages"
	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/local/asl"
)

type clock struct{ slept []time.Duration }

func (*clock) Now() time.Time { return time.Date(2026, 3, 22, 2, 0, 0, 0, time.UTC) }

func (c *clock) Sleep(ctx context.Context, d time.Duration) error {
	c.slept = append(c.slept, d)
	return ctx.Err()
}

type invoker = func(context.Context, string, []byte) ([]byte, error)

func echo(_ context.Context, _ string, payload []byte) ([]byte, error) { return payload, nil }

func failWith(err error) invoker {
	return func(context.Context, string, []byte) ([]byte, error) { return nil, err }
}

func named(name string) error { return messages.InvokeResponse_Error{Type: name, Message: "m"} }

// definition wraps states, which start at A and may end at Done.
func definition(states string) string {
	return `{"StartAt":"A","States":{"Done":{"Type":"Succeed"},"A":` + states + `}}`
}

func task(more string) string {
	return `{"Type":"Task","Resource":"arn:${Partition}:states:::lambda:invoke","OutputPath":"$.Payload",
		"Parameters":{"FunctionName":"f","Payload.$":"$"},"Next":"Done"` + more + `}`
}

const catchAll = `,"Catch":[{"ErrorEquals":["States.ALL"],"ResultPath":"$.crash","Next":"Done"}]`

func parse(tb testing.TB, states string) *asl.Machine {
	tb.Helper()
	m, err := asl.Parse(definition(states), map[string]string{"Partition": "aws-us-gov"})
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func run(t *testing.T, states, input string, invoke invoker) (asl.Ending, []time.Duration) {
	t.Helper()
	c := new(clock)
	ending, err := parse(t, states).Run(t.Context(), asl.Execution{ID: "id", Name: "name", Input: []byte(input), Invoke: invoke, Clock: c})
	if err != nil {
		t.Fatal(err)
	}
	return ending, c.slept
}

func TestStates(t *testing.T) {
	const (
		wrap   = `{"Type":"Pass","Parameters":{"in.$":"$"},"Next":"Done"}`
		wait   = `{"Type":"Wait","SecondsPath":"$.s","Next":"Done"}`
		fail   = `{"Type":"Fail","ErrorPath":"$.e","CausePath":"$.c"}`
		rules  = `{"Type":"Choice","Choices":[{"Variable":"$.a","StringEquals":"x","Next":"Done"},{"Variable":"$.b","BooleanEquals":true,"Next":"Done"}]`
		choice = rules + `,"Default":"No"},"No":{"Type":"Fail","Error":"no"}`
	)
	text := func(n int) string { return `"` + strings.Repeat("x", n-2) + `"` }
	for name, tc := range map[string]struct{ states, input, output, error string }{
		"no input":            {wrap, "", `{"in":{}}`, ""},
		"a number as spelled": {wrap, " 15.10\n", `{"in":15.10}`, ""},
		"null input":          {wrap, "null", `{"in":null}`, ""},
		"malformed input":     {wrap, "{", "", "InvalidExecutionInput"},
		"largest input":       {`{"Type":"Pass","Next":"Done"}`, text(262_144), text(262_144), ""},
		"oversized input":     {wrap, text(262_145), "", "InvalidExecutionInput"},
		"oversized Pass":      {wrap, text(262_144), "", "States.DataLimitExceeded"},
		"oversized Task":      {task(""), text(262_144), "", "States.DataLimitExceeded"},
		"context object": {
			`{"Type":"Pass","Parameters":{"k":[1, 2],"e":{"i.$":"$$.Execution.Id","n.$":"$$.Execution.Name",
				"t.$":"$$.Execution.StartTime","a.$":"$$.Execution.Input.a"}},"Next":"Done"}`,
			`{"a":1}`, `{"k":[1,2],"e":{"i":"id","n":"name","t":"2026-03-22T02:00:00.000Z","a":1}}`, "",
		},
		"OutputPath":            {`{"Type":"Succeed","OutputPath":"$.a.b"}`, `{"b":"\"}", "a" : {"b" : [1] } }`, `[1]`, ""},
		"path into a list":      {`{"Type":"Succeed","OutputPath":"$.a"}`, `["a"]`, "", "States.Runtime"},
		"Task":                  {task(""), `{"a":1}`, `{"a":1}`, ""},
		"Task with a template":  {strings.Replace(task(""), `"Payload.$":"$"`, `"Payload":{"b.$":"$.a"}`, 1), `{"a":1}`, `{"b":1}`, ""},
		"Runtime is not caught": {strings.Replace(task(catchAll), `"$"`, `"$.gone"`, 1), `{}`, "", "States.Runtime"},
		"first rule":            {choice, `{"a":"\u0078"}`, `{"a":"\u0078"}`, ""},
		"second rule":           {choice, `{"a":1,"b":true}`, `{"a":1,"b":true}`, ""},
		"Default":               {choice, `{"a":"y","b":"true"}`, "", "no"},
		"missing variable":      {choice, `{"a":"y"}`, "", "States.Runtime"},
		"no Default":            {rules + "}", `{"a":1,"b":1}`, "", "States.Runtime"},
		"no wait":               {wait, `{"s":0}`, `{"s":0}`, ""},
		"negative wait":         {wait, `{"s":-1}`, "", "States.Runtime"},
		"fractional wait":       {wait, `{"s":1.5}`, "", "States.Runtime"},
		"longest cause":         {fail, `{"e":"refused","c":"` + strings.Repeat("é", 32_768) + `"}`, "", "refused"},
		"overlong cause":        {fail, `{"e":"refused","c":` + text(32_771) + `}`, "", "States.Runtime"},
		"overlong error":        {fail, `{"c":"","e":` + text(259) + `}`, "", "States.Runtime"},
		"cause is no string":    {fail, `{"e":"refused","c":{}}`, "", "States.Runtime"},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := run(t, tc.states, tc.input, echo)
			if got.Succeeded != (tc.error == "") || string(got.Output) != tc.output || got.Error != tc.error {
				t.Errorf("got %.200s, %s (%.200s); want %.200s, %s", got.Output, got.Error, got.Cause, tc.output, tc.error)
			}
		})
	}
}

type busyError struct{}

func (*busyError) Error() string { return "m" }

func TestErrorsAreNamedAsLambdaNamesThem(t *testing.T) {
	panics := func(value any) invoker {
		return func(context.Context, string, []byte) ([]byte, error) { panic(value) }
	}
	for _, tc := range []struct {
		want   string
		invoke invoker
	}{
		{"errorString", failWith(errors.New("m"))},
		{"busyError", failWith(&busyError{})},
		{"Transient", failWith(named("Transient"))},
		{"wrapError", failWith(fmt.Errorf("%w", named("Transient")))},
		{"InvokeResponse_Error", failWith(&messages.InvokeResponse_Error{Type: "Transient"})},
		{"string", panics("m")},
		{"busyError", panics(&busyError{})},
	} {
		got, _ := run(t, task(""), "{}", tc.invoke)
		var cause struct{ ErrorMessage, ErrorType string }
		if err := json.Unmarshal([]byte(got.Cause), &cause); err != nil || got.Error != tc.want || cause.ErrorType != tc.want || cause.ErrorMessage == "" {
			t.Errorf("got %s with cause %s, want %s", got.Error, got.Cause, tc.want)
		}
	}
}

func TestLongFunctionErrorsAreCut(t *testing.T) {
	got, _ := run(t, task(""), "{}", failWith(named(strings.Repeat("x", 40_000))))
	if len(got.Error) != 256 || len(got.Cause) != 32_768 {
		t.Errorf("error of %d characters, cause of %d", len(got.Error), len(got.Cause))
	}
}

func TestRetriersCountApartAndBackOff(t *testing.T) {
	names := []string{"Busy", "Other", "Busy", "Busy", "Other", "Busy", "Busy"}
	got, slept := run(t, task(`,"Retry":[
		{"ErrorEquals":["Busy"],"IntervalSeconds":2,"BackoffRate":3,"MaxDelaySeconds":20,"MaxAttempts":4},
		{"ErrorEquals":["States.ALL"]}]`), "{}",
		func(context.Context, string, []byte) ([]byte, error) {
			name := names[0]
			names = names[1:]
			return nil, named(name)
		})
	if want := "[2s 1s 6s 18s 2s 20s]"; fmt.Sprint(slept) != want {
		t.Errorf("slept %v, want %s", slept, want)
	}
	want := asl.Ending{Error: "Busy", Cause: `{"errorMessage":"m","errorType":"Busy"}`, Events: 2 + 4 + 6*3, Transitions: 7}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFullJitterSpreadsPausesOverTheWholeDelay(t *testing.T) {
	pauses := func() []time.Duration {
		_, slept := run(t, task(`,"Retry":[{"ErrorEquals":["Busy"],"IntervalSeconds":100,"BackoffRate":1,"MaxAttempts":50,"JitterStrategy":"FULL"}]`),
			"{}", failWith(named("Busy")))
		return slept
	}
	slept := pauses()
	if least, most := slices.Min(slept), slices.Max(slept); least > 20*time.Second || most < 80*time.Second || most > 100*time.Second {
		t.Errorf("the pauses range from %s to %s", least, most)
	}
	if !slices.Equal(slept, pauses()) {
		t.Error("the same execution paused otherwise the second time")
	}
}

func TestCatch(t *testing.T) {
	const caught = `{"Error":"Busy","Cause":"{\"errorMessage\":\"m\",\"errorType\":\"Busy\"}"}`
	for _, tc := range []struct{ catch, input, want string }{
		{catchAll, `{"crash":0, "a":1}`, `{"a":1,"crash":` + caught + `}`},
		{strings.Replace(catchAll, "$.crash", "$.x.y", 1), `{}`, `{"x":{"y":` + caught + `}}`},
		{`,"Catch":[{"ErrorEquals":["States.TaskFailed"],"Next":"Done"}]`, `{"a":1}`, caught},
		{`,"Catch":[{"ErrorEquals":["Other"],"Next":"Done"}]`, `{}`, "Busy"},
		{catchAll, `[]`, "States.ResultPathMatchFailure"},
	} {
		if got, _ := run(t, task(tc.catch), tc.input, failWith(named("Busy"))); string(got.Output)+got.Error != tc.want {
			t.Errorf("got %s%s, want %s", got.Output, got.Error, tc.want)
		}
	}
}

func TestTaskTimesOutInRealTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		got, _ := run(t, task(`,"TimeoutSeconds":130,"Retry":[{"ErrorEquals":["States.TaskFailed"]}]`), "{}",
			func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
				<-ctx.Done()
				return []byte("{}"), nil
			})
		if took := time.Since(start); got.Error != "States.Timeout" || took != 130*time.Second {
			t.Errorf("got %q after %v", got.Error, took)
		}
	})
}

func TestAbortRunsNoCatch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var visited []string
	got, err := parse(t, task(catchAll)).Run(ctx, asl.Execution{
		Clock:   new(clock),
		Observe: func(tr asl.Transition) { visited = append(visited, tr.State+string(tr.Input)) },
		Invoke: func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
			cancel()
			return nil, ctx.Err()
		},
	})
	if !errors.Is(err, context.Canceled) || got.Succeeded || !slices.Equal(visited, []string{"A{}"}) {
		t.Errorf("got %+v, %v after %v", got, err, visited)
	}
}

var pollLoop = `{"Type":"Wait","SecondsPath":"$.s","Next":"Poll"},
	"Poll":` + strings.Replace(task(catchAll), `"Done"`, `"Again?"`, 1) + `,
	"Again?":{"Type":"Choice","Choices":[{"Variable":"$.next","StringEquals":"wait","Next":"A"}],"Default":"Done"}`

func TestARoundIsNineEventsAndThreeTransitions(t *testing.T) {
	got, slept := run(t, pollLoop, `{"s":5,"next":"stop"}`, echo)
	if got.Events != 2+9+2 || got.Transitions != 3+1 || fmt.Sprint(slept) != "[5s]" {
		t.Errorf("got %+v after sleeping %v", got, slept)
	}
}

func TestHistoryLimit(t *testing.T) {
	got, slept := run(t, pollLoop, `{"s":5,"next":"wait"}`, echo)
	if got.Error != "States.Runtime" || got.Events != 25_000 || len(slept) != 2778 {
		t.Errorf("got %+v after %d rounds", got, len(slept))
	}
}

// BenchmarkPollLoop carries a 4 kB state, with the fields that the machine reads at its end.
func BenchmarkPollLoop(b *testing.B) {
	m := parse(b, pollLoop)
	input := `{"members":[` + strings.Repeat(`{"id":"orders-eu-west-1","version":"15.4"},`, 95) + `{}],"s":5,"next":"wait"}`
	transitions := 0
	for b.Loop() {
		ending, err := m.Run(b.Context(), asl.Execution{Input: []byte(input), Invoke: echo, Clock: new(clock)})
		if err != nil {
			b.Fatal(err)
		}
		transitions += ending.Transitions
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(transitions), "ns/transition")
}
