package speed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/deployed"
)

// A function is a running bootstrap, with as much of Lambda's runtime API as it needs.
type function struct {
	command *exec.Cmd
	api     *httptest.Server
	// startUp is from exec to its first request for an event.
	startUp time.Duration

	ready   chan time.Time
	exited  chan struct{}
	events  chan []byte
	answers chan answer
}

type answer struct {
	body   []byte
	failed bool
}

// start runs a bootstrap until it is ready. Every AWS service is at endpoint.
func start(b *testing.B, program, endpoint, region string) *function {
	b.Helper()
	f := &function{ready: make(chan time.Time, 1), exited: make(chan struct{}), events: make(chan []byte), answers: make(chan answer, 1)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /2018-06-01/runtime/invocation/next", f.serveEvent)
	routes.HandleFunc("POST /2018-06-01/runtime/invocation/{id}/{kind}", f.takeAnswer)
	f.api = httptest.NewServer(routes)

	f.command = exec.CommandContext(b.Context(), program)
	f.command.Stderr = os.Stderr
	f.command.Env = []string{
		"AWS_LAMBDA_RUNTIME_API=" + f.api.Listener.Addr().String(), "AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=" + region,
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		deployed.TableVariable + "=stepup", deployed.TopicVariable + "=stepup", "GOGC=" + deployed.GCPercent, deployed.PolicyVariable + "={}",
	}
	began := time.Now()
	if err := f.command.Start(); err != nil {
		b.Fatal(err)
	}
	go func() {
		_ = f.command.Wait() // It only ever ends by being killed, or by crashing.
		close(f.exited)
	}()
	select {
	case at := <-f.ready:
		f.startUp = at.Sub(began)
	case <-f.exited:
		b.Fatalf("%s ended before it was ready: %v", program, f.command.ProcessState)
	}
	return f
}

func (f *function) serveEvent(w http.ResponseWriter, r *http.Request) {
	select {
	case f.ready <- time.Now():
	default:
	}
	select {
	case event := <-f.events:
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "1")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(5*time.Minute).UnixMilli(), 10))
		_, _ = w.Write(event)
	case <-r.Context().Done():
	}
}

func (f *function) takeAnswer(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	f.answers <- answer{body: body, failed: err != nil || r.PathValue("kind") != "response"}
	w.WriteHeader(http.StatusAccepted)
}

// invoke is a handlers.Handler.
func (f *function) invoke(_ context.Context, event []byte) ([]byte, error) {
	for events := f.events; ; events = nil {
		select {
		case events <- event:
		case a := <-f.answers:
			if a.failed {
				return nil, errors.New(string(a.body))
			}
			return a.body, nil
		case <-f.exited:
			return nil, errors.New("the function has crashed")
		}
	}
}

// stop ends the function and returns its peak resident memory in MB. That is read from /proc, since
// the figure that wait(2) gives can be this process's own, from before the exec.
func (f *function) stop() (peak float64) {
	_, status, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", f.command.Process.Pid)))), "VmHWM:")
	must(fmt.Sscan(status, &peak))
	_ = f.command.Process.Kill()
	<-f.exited
	f.api.Close()
	return peak / 1024
}
