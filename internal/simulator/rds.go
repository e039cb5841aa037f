// Package simulator is Amazon RDS as an engine upgrade meets it: the Query
// protocol over HTTP, on the caller's clock, with the lags, refusals and silent
// failures of the real service. It shares no logic with the rest of stepup, so
// that one mistake cannot pass both.
package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Account owns everything in the simulator.
const Account = "123456789012"

const defaultRegion = "us-east-1"

// RDS is one simulated account, in every region. It is safe for concurrent use.
// Each call first catches up with the clock, and only live databases need anything to run in the background.
type RDS struct {
	clock    func() time.Time
	scenario Scenario
	switches Behaviour
	start    time.Time
	// host is nil unless real servers stand behind the live databases.
	host *host

	mu sync.Mutex
	timeline
	catalogue   *catalogue
	globals     []*global
	databases   []*database
	groups      []*group
	snapshots   []*snapshot
	events      []event
	alarms      []*alarm
	deployments []*deployment
	// serials counts the resources that have had an id.
	serials int

	calls                               []Call
	upgrades                            []*Upgrade
	deletions                           []Deletion
	strayWork                           []StrayWork
	switchoversTried, switchoversUndone int
	// The counters run parallel to the scenario's lists of faults.
	callFaultsSeen    []int
	upgradeFaultsUsed []int
	lastReplies       map[string]reply
	// triggers holds the happenings that wait for an action's first call.
	triggers map[string][]func()
}

// New builds the scenario's account as of now(). The scenario is only read, so
// many simulators may share one. It starts no server for a live database; Start does.
func New(s Scenario, now func() time.Time) (*RDS, error) {
	b, err := newBuilder(s, now)
	if err != nil {
		return nil, err
	}
	return b.finish(), nil
}

func newBuilder(s Scenario, now func() time.Time) (*builder, error) {
	if now == nil {
		return nil, errors.New("the simulator has no clock: pass time.Now or a virtual clock")
	}
	s.Region = cmp.Or(s.Region, defaultRegion)
	if err := s.check(); err != nil {
		return nil, err
	}
	r := &RDS{
		clock:             now,
		scenario:          s,
		switches:          s.Behaviour,
		catalogue:         newCatalogue(s.Catalogue),
		callFaultsSeen:    make([]int, len(s.Faults.Calls)),
		upgradeFaultsUsed: make([]int, len(s.Faults.Upgrades)),
		lastReplies:       map[string]reply{},
		triggers:          map[string][]func(){},
	}
	r.start = r.readClock()
	r.now = r.start
	b := &builder{RDS: r}
	return b, b.build()
}

func (r *RDS) readClock() time.Time {
	return r.clock().Add(time.Duration(r.switches.ClockSkew)).UTC()
}

// lock takes the account and brings it up to the present.
func (r *RDS) lock() (unlock func()) {
	r.mu.Lock()
	r.advance(r.readClock())
	r.noteStrayWork()
	return func() {
		if r.host != nil {
			r.route()
		}
		r.mu.Unlock()
	}
}

// ServeHTTP answers one request to RDS, CloudWatch or Secrets Manager. The region is that of
// the signature's scope; the signature itself is not checked.
func (r *RDS) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	answer := r.serve(req)
	if answer.lost {
		// net/http's own way to drop a connection without a reply.
		panic(http.ErrAbortHandler)
	}
	answer.write(w)
}

// Do answers without a socket, so that RDS can be an SDK's HTTP client.
func (r *RDS) Do(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer func() { _ = req.Body.Close() }()
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	answer := r.serve(req.Clone(req.Context()))
	if answer.lost {
		return nil, errors.New("connection reset by peer")
	}
	recorder := httptest.NewRecorder()
	answer.write(recorder)
	response := recorder.Result()
	response.Request = req
	return response, nil
}

func (r *RDS) serve(httpReq *http.Request) reply {
	req := &request{region: cmp.Or(signedRegion(httpReq), r.scenario.Region)}
	if httpReq.Header.Get("X-Amz-Target") == getSecretValue {
		return r.serveSecret(httpReq, req.region)
	}
	readErr := req.read(httpReq)

	defer r.lock()()
	req.id = fmt.Sprintf("00000000-0000-4000-8000-%012d", len(r.calls)+1)
	var answer reply
	if readErr != nil {
		answer = req.fail(readErr)
	} else {
		answer = r.answerWithFaults(req)
	}
	answer.id, answer.date, answer.contentType = req.id, r.now, pick(req.cloudWatch, cborType, "text/xml")
	r.calls = append(r.calls, Call{
		Time: r.now, Region: req.region, Action: req.action, Params: req.Values,
		ErrorCode: answer.code, Write: isWrite(req.action), ReplyLost: answer.lost, SetOff: req.setOff,
	})
	for _, trigger := range r.triggers[req.action] {
		trigger()
	}
	delete(r.triggers, req.action)
	return answer
}

func (r *RDS) answer(req *request) reply {
	handle, ok := pick(req.cloudWatch, cloudWatchActions, actions)[req.action]
	if !ok {
		return req.fail(refuse("InvalidAction", "Could not find operation %s for version 2014-10-31", req.action))
	}
	result, err := handle(r, req)
	if err != nil {
		return req.fail(err)
	}
	return req.succeed(result)
}

// signedRegion reads "Credential=KEY/DATE/REGION/rds/aws4_request".
func signedRegion(req *http.Request) string {
	scope := strings.Split(req.Header.Get("Authorization"), "/")
	if i := slices.IndexFunc(scope, func(s string) bool { return strings.HasPrefix(s, "aws4_request") }); i >= 2 {
		return scope[i-2]
	}
	return ""
}
