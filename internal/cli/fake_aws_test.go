package cli_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	timeScale = 300
	caller    = "arn:aws:sts::123456789012:assumed-role/dba/ada"
	// heading makes a script's scenario quick.
	heading = "formatVersion: 1\ntiming: {startLag: 5s, minor: 20s, major: 20s, instanceLag: 1s, snapshot: 5s}\n"
)

// A fakeAWS serves the simulated RDS, STS and a deployed stack at one loopback address.
type fakeAWS struct {
	server *httptest.Server
	clock  *simulator.Clock

	mu       sync.Mutex // guards the rest
	rds      *simulator.RDS
	member   memberAccount
	stack    *fakeStack
	requests int
	// refusals are error codes by action, for the calls of the command line.
	refusals map[string]string
	hold     *hold
}

// A hold keeps the next call of an action waiting, so that a script can act at a known point of a run.
type hold struct {
	action string
	// applied lets the call take effect first, and keeps only its reply.
	applied           bool
	reached, released chan struct{}
	taken             sync.Once
}

func newFakeAWS() *fakeAWS {
	f := &fakeAWS{clock: simulator.NewClock(time.Now(), timeScale), refusals: map[string]string{}}
	f.server = httptest.NewServer(f)
	return f
}

func (f *fakeAWS) close() {
	if f.stack != nil {
		f.stack.close()
	}
	f.server.CloseClientConnections()
	f.server.Close()
}

func (f *fakeAWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body))
	_, target, isJSON := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
	action := cmp.Or(target, form.Get("Action"))

	f.mu.Lock()
	f.requests++
	rds, member, stack, held, refusal := f.rds, f.member, f.stack, f.hold, f.refusals[action]
	f.mu.Unlock()

	switch {
	case isJSON:
		var reply any
		if refusal == "" && stack == nil {
			refusal = "StateMachineDoesNotExist"
		} else if refusal == "" {
			reply, refusal = stack.serve(action, body)
		}
		if refusal != "" {
			w.WriteHeader(http.StatusBadRequest)
			reply = object{"__type": refusal, "message": "refused"}
		}
		_ = json.NewEncoder(w).Encode(reply)
	case refusal != "" || rds == nil:
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>refused</Message></Error></ErrorResponse>", refusal)
	case action == "GetCallerIdentity":
		fmt.Fprintf(w, "<GetCallerIdentityResponse><GetCallerIdentityResult><Arn>%s</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>", caller)
	case action == "AssumeRole":
		member.assumeRole(w, form.Get("RoleArn"))
	case strings.Contains(r.Header.Get("Authorization"), memberKey):
		f.clock.Start()
		member.serve(w, r, body)
	case held != nil && held.action == action && held.take():
		held.serve(rds, w, r)
	default:
		f.clock.Start()
		rds.ServeHTTP(w, r)
	}
}

func (h *hold) take() (first bool) {
	h.taken.Do(func() { first = true })
	return first
}

func (h *hold) serve(rds http.Handler, w http.ResponseWriter, r *http.Request) {
	if h.applied {
		rds.ServeHTTP(w, r) // the server keeps so short a reply until the handler returns
	}
	close(h.reached)
	select {
	case <-r.Context().Done():
	case <-h.released:
		if !h.applied {
			rds.ServeHTTP(w, r)
		}
	}
}

// steerAWS is the scripts' command "aws":
//
//	aws load FILE               serve a scenario, which needs no heading
//	aws load-member FILE        serve another as the account 210987654321, through its role
//	aws deploy                  deploy the stack
//	aws abort NAME              stop an execution, as the console does
//	aws asked NAME              wait until an execution has asked for approval
//	aws refuse ACTION [CODE]    refuse an action; without a code, stop refusing it
//	aws hold|hold-reply ACTION  keep the next such call, or only its reply, waiting
//	aws held                    wait for that call
//	aws release                 let it go on
//	aws upgrades                print the upgrades that RDS was asked for
//	aws untouched               check that nothing has been called at all
//	aws unchanged               check that RDS has received no write
func steerAWS(ts *testscript.TestScript, args []string) {
	f := ts.Value(accountKey).(*fakeAWS)
	if happened, awaited := map[string]func() bool{
		"held":  func() bool { return isClosed(f.hold.reached) },
		"asked": func() bool { return hasAsked(f.stack.runner.Store, args[1]) },
	}[args[0]]; awaited {
		if !eventually(happened) {
			ts.Fatalf("it never happened")
		}
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch args[0] {
	case "load":
		f.rds = f.load(ts, args[1])
	case "load-member":
		f.member.rds = f.load(ts, args[1])
	case "deploy":
		f.stack = newFakeStack(f.server.Client(), f.server.URL, f.clock)
	case "abort":
		f.stack.execution(args[1]).abort()
	case "refuse":
		f.refusals[args[1]] = append(args, "")[2]
	case "hold", "hold-reply":
		f.hold = &hold{action: args[1], applied: args[0] == "hold-reply", reached: make(chan struct{}), released: make(chan struct{})}
	case "release":
		close(f.hold.released)
	case "upgrades":
		out := ts.Stdout()
		for _, call := range f.rds.Calls() {
			if call.Write && call.Params.Has("EngineVersion") {
				fmt.Fprintln(out, cmp.Or(call.Params.Get("DBClusterIdentifier"), call.Params.Get("DBInstanceIdentifier")), call.Params.Get("EngineVersion"))
			}
		}
	case "untouched":
		if f.requests > 0 {
			ts.Fatalf("AWS received %d calls", f.requests)
		}
	case "unchanged":
		for _, call := range f.rds.Calls() {
			if call.Write {
				ts.Fatalf("RDS received %s", call.Action)
			}
		}
	default:
		ts.Fatalf("there is no command aws %s", args[0])
	}
}

func (f *fakeAWS) load(ts *testscript.TestScript, file string) *simulator.RDS {
	scenario, err := simulator.Parse([]byte(heading + ts.ReadFile(file)))
	ts.Check(err)
	rds, err := simulator.New(scenario, f.clock.Now)
	ts.Check(err)
	return rds
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func hasAsked(s *store.Store, name string) bool {
	_, asked, _ := s.Approval(context.Background(), name)
	return asked
}
