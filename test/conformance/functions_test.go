//go:build external

package conformance

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda/messages"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/secrets"
	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
	"github.com/stepup-rds/stepup/test/moto"
)

// A verdict is the part of a function's answer that a definition routes on.
type verdict struct {
	ErrorType string
	Next      run.Stage
	Result    struct{ Outcome api.Outcome }
}

func TestBootstrapsUnderTheEmulator(t *testing.T) {
	built, tasks, samples := buildFunctions(t), tasks(t), samplePayloads(t)
	outage := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })

	// fails requires an error by that name, and that each state of the function retries it or else catches it.
	fails := func(t *testing.T, function string, answer []byte, name string, retried bool) {
		t.Helper()
		if decode[verdict](t, answer).ErrorType != name {
			t.Errorf("got %.300s, want the error %s", answer, name)
		}
		for _, task := range tasks[function] {
			if mentions(task.Retry, name) != retried || !mentions(task.Catch, name) && !mentions(task.Catch, "States.ALL") {
				t.Errorf("%s should be caught, and retried: %t; the state has %+v", name, retried, task)
			}
		}
	}

	for function := range tasks {
		if built[function] == "" {
			t.Errorf("a definition invokes %s, which has no folder in functions/", function)
		}
	}
	for function, bootstrap := range built {
		t.Run(function, func(t *testing.T) {
			lambda := emulate(t, bootstrap, outage)
			if answer := lambda.invoke(t, []byte(`[]`)); tasks[function] != nil {
				fails(t, function, answer, workflow.Fatal, false)
			} else if strings.HasPrefix(decode[verdict](t, answer).ErrorType, "Runtime.") {
				t.Errorf("it did not start: %s", answer)
			}

			if sample, ok := samples[function]; ok {
				answer, want := lambda.invoke(t, sample.payload), sample.inProcess(t, outage)
				if want.ErrorType != "" {
					fails(t, function, answer, workflow.Transient, true)
				} else if got := decode[verdict](t, answer); got != want {
					t.Errorf("while AWS is down it answers %+v, and its handler %+v", got, want)
				}
			}
		})
	}

	t.Run("a crash at the start", func(t *testing.T) {
		lambda := emulate(t, built["pollstatus"], outage, deployed.PolicyVariable+"=?")
		fails(t, "pollstatus", lambda.invoke(t, samples["pollstatus"].payload), "Runtime.ExitError", true)
	})
	t.Run("throttling", func(t *testing.T) {
		throttling := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
		lambda := emulate(t, built["prepare"], throttling)
		fails(t, "prepare", lambda.invoke(t, samples["prepare"].payload), workflow.Throttled, true)
	})
	t.Run("an approval asked of a cancelled run", func(t *testing.T) {
		table := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"Item": {"revision": {"S": "1"}, "data": {"S": "{\"formatVersion\": 1, \"value\": \"dana\"}"}}}`)
		})
		lambda := emulate(t, built["requestapproval"], table)
		fails(t, "requestapproval", lambda.invoke(t, samples["requestapproval"].payload), workflow.Withdrawn, false)
	})
}

func serve(t *testing.T, handle http.HandlerFunc) (url string) {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// buildFunctions builds them as `make functions` does, but for this machine. It returns their
// paths by their folders' names without hyphens.
func buildFunctions(t *testing.T) map[string]string {
	dir := t.TempDir()
	command := exec.CommandContext(t.Context(), "go", "build", "-tags", "lambda.norpc", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", dir, "./functions/...")
	command.Dir, command.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	built := map[string]string{}
	for _, path := range glob(t, filepath.Join(dir, "*")) {
		built[strings.ReplaceAll(filepath.Base(path), "-", "")] = path
	}
	return built
}

// A sample is what the definition once sent to a function.
type sample struct {
	placeholder string
	payload     []byte
}

func samplePayloads(t *testing.T) map[string]sample {
	samples := map[string]sample{}
	for _, e := range endings {
		runner := e.stage(t).runner()
		for name, handle := range runner.Handlers {
			runner.Handlers[name] = func(ctx context.Context, payload []byte) ([]byte, error) {
				if _, seen := samples[strings.ToLower(name)]; !seen {
					samples[strings.ToLower(name)] = sample{name, payload}
				}
				return handle(ctx, payload)
			}
		}
		_, err := runner.Run(t.Context(), executionName, []byte(e.request))
		check(t, err)
	}
	return samples
}

// inProcess gives the sample to the handler that local runs use for its placeholder.
func (s sample) inProcess(t *testing.T, endpoint string) verdict {
	config := moto.Server{URL: endpoint}.Config()
	config.RetryMaxAttempts = 1
	w := deployed.New(config, deployed.Settings{Table: "stepup-upgrade"}, time.Now, io.Discard)
	if inspector := (inspect.Inspector{Logins: secrets.Logins(config)}); s.placeholder == "InspectDatabase" {
		w.Inspector, w.SQL = inspector, inspector.Run
	}
	output, err := handlers.All(w)[s.placeholder](t.Context(), s.payload)
	if failure, ok := errors.AsType[messages.InvokeResponse_Error](err); ok {
		return verdict{ErrorType: failure.Type}
	}
	check(t, err)
	return decode[verdict](t, output)
}
