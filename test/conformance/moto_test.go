//go:build external

package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda/messages"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/statemachine"
	"github.com/stepup-rds/stepup/test/moto"
)

// A history is what two engines must agree on.
type history struct {
	States  []string
	Invoked map[string]int
	Error   string
	// Output is the execution's, or the cause of its failure; decoded, if it is JSON.
	Output any
}

func TestMotoAgreesWithTheInterpreter(t *testing.T) {
	engine := startEngine(t)
	for _, e := range endings {
		t.Run(e.name, func(t *testing.T) {
			if diff := cmp.Diff(engine.run(t, e.stage(t)), interpret(t, e.stage(t))); diff != "" {
				t.Errorf("(-moto +interpreter)\n%s", diff)
			}
		})
	}
}

func TestEndingsVisitEveryState(t *testing.T) {
	unvisited := decode[machine](t, []byte(statemachine.Upgrade)).States
	for _, e := range endings {
		for _, name := range interpret(t, e.stage(t)).States {
			delete(unvisited, name)
		}
	}
	if len(unvisited) > 0 {
		t.Errorf("moto never runs %q: add an ending that does", slices.Sorted(maps.Keys(unvisited)))
	}
}

func interpret(t *testing.T, p *performance) history {
	var h history
	runner := p.runner()
	runner.Observe = func(entered asl.Transition) {
		// Counted here, because after a lost report the runner makes one that is no part of the execution.
		h.States, h.Invoked = append(h.States, entered.State), maps.Clone(p.invoked)
	}
	ended, err := runner.Run(t.Context(), executionName, []byte(p.request))
	check(t, err)
	h.Error, h.Output = ended.Error, loosely(string(ended.Output)+ended.Cause)
	outcome := ended.Result.Outcome
	if !ended.Succeeded {
		outcome = api.Outcome(ended.Error)
	}
	if outcome != p.outcome {
		t.Fatalf("%s ended %s, want %s: %s", p.name, outcome, p.outcome, ended.Result.Summary)
	}
	return h
}

func loosely(text string) (value any) {
	if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

const executionARN = "arn:aws:states:us-east-1:123456789012:execution:stepup-upgrade:" + executionName

// An engine is moto's Step Functions, with Lambda's Invoke API served from a performance.
type engine struct {
	moto moto.Server
	api  *sfn.Client

	mu      sync.Mutex
	playing *performance
}

func startEngine(t *testing.T) *engine {
	e := new(engine)
	routes := http.NewServeMux()
	routes.HandleFunc("POST /2015-03-31/functions/{name}/invocations", e.invoke)
	lambda := httptest.NewServer(routes)
	t.Cleanup(lambda.Close)
	address, err := url.Parse(lambda.URL)
	check(t, err)

	// moto sends its invocations to the port that it takes for its own.
	e.moto = moto.Start(t, "MOTO_PORT="+address.Port())
	e.api = sfn.NewFromConfig(e.moto.Config())
	return e
}

func (e *engine) invoke(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	payload, err := io.ReadAll(r.Body)
	if err == nil {
		// What a run creates is named after its ID, so both engines' runs are given the same one.
		payload = bytes.ReplaceAll(payload, []byte(executionARN), []byte(local.ExecutionID(executionName)))
		payload, err = e.playing.invoke(r.Context(), r.PathValue("name"), payload)
	}
	if err != nil {
		failure := messages.InvokeResponse_Error{Type: "Unnamed", Message: err.Error()}
		errors.As(err, &failure)
		w.Header().Set("X-Amz-Function-Error", "Unhandled")
		payload, _ = json.Marshal(failure)
	}
	_, _ = w.Write(payload)
}

func (e *engine) answer(ctx context.Context, token string, decision api.Decision) error {
	output, err := json.Marshal(decision)
	if err == nil {
		_, err = e.api.SendTaskSuccess(ctx, &sfn.SendTaskSuccessInput{TaskToken: &token, Output: new(string(output))})
	}
	return err
}

func (e *engine) run(t *testing.T, p *performance) history {
	e.mu.Lock()
	e.playing, p.answer = p, e.answer
	e.mu.Unlock()

	// A machine in moto survives only one execution.
	e.moto.Control(t, "reset", "{}")
	e.moto.Control(t, "config", `{"stepfunctions": {"execute_state_machine": true}, "lambda": {"use_docker": false}}`)
	machine, err := e.api.CreateStateMachine(t.Context(), &sfn.CreateStateMachineInput{
		Name: new("stepup-upgrade"), Definition: new(resolve(statemachine.Upgrade)), RoleArn: new("arn:aws:iam::123456789012:role/stepup"),
	})
	check(t, err)
	started, err := e.api.StartExecution(t.Context(), &sfn.StartExecutionInput{
		StateMachineArn: machine.StateMachineArn, Name: new(executionName), Input: &p.request,
	})
	check(t, err)
	e.await(t, started.ExecutionArn)

	h := e.history(t, started.ExecutionArn)
	e.mu.Lock()
	defer e.mu.Unlock()
	h.Invoked = p.invoked
	return h
}

func (e *engine) await(t *testing.T, execution *string) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	for {
		described, err := e.api.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: execution})
		check(t, err)
		if described.Status != types.ExecutionStatusRunning {
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (e *engine) history(t *testing.T, execution *string) (h history) {
	pages := sfn.NewGetExecutionHistoryPaginator(e.api, &sfn.GetExecutionHistoryInput{ExecutionArn: execution})
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		check(t, err)
		for _, event := range page.Events {
			if entered := event.StateEnteredEventDetails; entered != nil {
				h.States = append(h.States, aws.ToString(entered.Name))
			}
			if succeeded := event.ExecutionSucceededEventDetails; succeeded != nil {
				h.Output = loosely(aws.ToString(succeeded.Output))
			}
			if failed := event.ExecutionFailedEventDetails; failed != nil {
				h.Error, h.Output = aws.ToString(failed.Error), loosely(aws.ToString(failed.Cause))
			}
		}
	}
	return h
}
