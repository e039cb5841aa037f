package sfn_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/handlers"
)

const (
	machine = "arn:aws-cn:states:cn-north-1:123456789012:stateMachine:stepup-upgrade"
	lost    = "lost"
	absent  = `{"__type":"ExecutionDoesNotExist"}`
	running = `{"status":"RUNNING"}`
)

// replies answers each action with its replies in turn, and then with the last for ever.
type replies map[string][]string

func (r replies) Do(request *http.Request) (*http.Response, error) {
	_, action, _ := strings.Cut(request.Header.Get("X-Amz-Target"), ".")
	reply := "{}"
	if queue := r[action]; len(queue) > 0 {
		reply, r[action] = queue[0], queue[min(1, len(queue)-1):]
	}
	if reply == lost {
		return nil, io.ErrUnexpectedEOF
	}
	recorder := httptest.NewRecorder()
	if strings.Contains(reply, "__type") {
		recorder.WriteHeader(http.StatusBadRequest)
	}
	_, _ = recorder.WriteString(reply)
	return recorder.Result(), nil
}

func connect(t *testing.T, stack replies) *sfn.Client {
	t.Helper()
	client, err := sfn.Connect(t.Context(), aws.Config{
		BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: stack, Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
		Retryer: func() aws.Retryer { return aws.NopRetryer{} },
	}, machine)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func entered(input string) []string {
	return []string{`{"events":[{"type":"TaskStateEntered","stateEnteredEventDetails":{"input":` + quoted(input) + `}}]}`}
}

func TestFollow(t *testing.T) {
	var (
		succeeded = `{"status":"SUCCEEDED","output":` + quoted(`{"outcome":"upgraded"}`) + `}`
		abridged  = `{"status":"FAILED","cause":` + quoted(`{"outcome":"failed","summary":"abridged","abridged":true}`) + `}`
		stored    = []string{`{"Item":{"revision":{"S":"1"},"data":{"S":` + quoted(`{"value":{"result":{"outcome":"failed","summary":"whole"}}}`) + `}}}`}
	)
	for name, tc := range map[string]struct {
		aws     replies
		outcome api.Outcome
		summary string
		err     error
	}{
		"a connection that comes and goes": {aws: replies{"DescribeExecution": {lost, lost, lost, running, lost, lost, lost, succeeded}}, outcome: api.Upgraded},
		"a connection that stays lost":     {aws: replies{"DescribeExecution": {running, lost}}, err: io.ErrUnexpectedEOF},
		"too new to be found":              {aws: replies{"DescribeExecution": {absent, absent, succeeded}}, outcome: api.Upgraded},
		"unknown":                          {aws: replies{"DescribeExecution": {absent}}, err: sfn.ErrUnknown},
		"too old to be found":              {aws: replies{"DescribeExecution": {absent}, "GetItem": stored}, outcome: api.Failed, summary: "whole"},
		"abridged, and stored":             {aws: replies{"DescribeExecution": {abridged}, "GetItem": stored}, outcome: api.Failed, summary: "whole"},
		"abridged only":                    {aws: replies{"DescribeExecution": {abridged}}, outcome: api.Failed, summary: "abridged"},
		"timed out, who knows where":       {aws: replies{"DescribeExecution": {`{"status":"TIMED_OUT"}`}}, outcome: api.Unfinished, summary: "TIMED_OUT"},
		"aborted at a gate": {
			aws: replies{"DescribeExecution": {`{"status":"ABORTED"}`}, "GetExecutionHistory": entered(`{"next":"approval"}`)}, outcome: api.Cancelled,
		},
		"a request that looks like a report": {
			aws: replies{"DescribeExecution": {`{"status":"ABORTED"}`}, "GetExecutionHistory": entered(`{"result":{"outcome":"upgraded"}}`)}, outcome: api.Unfinished,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				closed, err := connect(t, tc.aws).Follow(t.Context(), "run", func([]byte) {})
				var result api.Result
				if err == nil {
					result = handlers.ResultOf(closed)
				}
				if !errors.Is(err, tc.err) || result.Outcome != tc.outcome || !strings.Contains(result.Summary, tc.summary) {
					t.Errorf("got %s, %q, %v; want %s, %q, %v", result.Outcome, result.Summary, err, tc.outcome, tc.summary, tc.err)
				}
			})
		})
	}
}

func TestStartWithoutAnAnswer(t *testing.T) {
	client := connect(t, replies{"StartExecution": {lost, `{"__type":"ExecutionAlreadyExists"}`}})
	if err := client.Start(t.Context(), "run", []byte("{}")); err == nil || !strings.Contains(err.Error(), "run may or may not have started") {
		t.Errorf("a lost reply gives %v", err)
	}
	if err := client.Start(t.Context(), "run", []byte("{}")); err != nil {
		t.Errorf("a repeated start gives %v", err)
	}
}

func TestSplitARN(t *testing.T) {
	for given, want := range map[string][2]string{
		"run":   {"run", ""},
		machine: {machine, ""},
		"arn:aws-cn:states:cn-north-1:123456789012:execution:stepup-upgrade:run": {"run", machine},
	} {
		if name, owner := sfn.SplitARN(given); [2]string{name, owner} != want {
			t.Errorf("SplitARN(%q) = %q, %q, want %q", given, name, owner, want)
		}
	}
}
