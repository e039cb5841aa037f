package soak

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator"
)

var errConnection = errors.New("connection reset by peer")

// transport is the network between the SDK and the simulator.
type transport struct{}

// A reply is kept to be given again as a stale read.
type reply struct {
	at       time.Time
	response http.Response
	body     []byte
}

func (r reply) open() *http.Response {
	r.response.Body = io.NopCloser(bytes.NewReader(r.body))
	return &r.response
}

// Do implements aws.HTTPClient.
func (transport) Do(req *http.Request) (response *http.Response, err error) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	in := invocationOf(req.Context())
	action, key := identify(req, string(body))
	isRead := slices.ContainsFunc([]string{"Describe", "Download", "Get", "List"}, func(verb string) bool { return strings.HasPrefix(action, verb) })
	if !isRead {
		in.sleep(0)
	}
	err = in.call(action, key, func(kind FaultKind) (err error) {
		switch {
		case kind == Throttle || kind == ServerError:
			response, err = in.turnAway(req, kind) //nolint:bodyclose // the SDK closes it
		case isRead:
			response, err = in.read(req, action, key, kind == StaleRead) //nolint:bodyclose // likewise
		default:
			response, err = in.write(req, kind == LostReply) //nolint:bodyclose // likewise
		}
		if kind == LostReply {
			in.hit()
			return errConnection
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// identify returns a request's action, and a key that has its region and parameters too.
func identify(req *http.Request, body string) (action, key string) {
	region := strings.Split(req.Header.Get("Authorization"), "/")[2]
	form, isQuery := strings.CutPrefix(body, "Action=")
	if !isQuery { // CloudWatch
		action = path.Base(req.URL.Path)
		return action, region + " " + action
	}
	action, _, _ = strings.Cut(form, "&")
	return action, region + " " + strings.TrimSuffix(form, "&Version=2014-10-31")
}

// turnAway gets its reply from an account that does nothing else, so that it is in RDS's own form.
func (in *invocation) turnAway(req *http.Request, kind FaultKind) (*http.Response, error) {
	in.hit()
	fault := simulator.CallFault{Kind: simulator.ServerError}
	if kind == Throttle {
		fault.Kind = simulator.Throttle
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.refuser == nil {
		var err error
		in.refuser, err = simulator.New(simulator.Scenario{
			FormatVersion: simulator.FormatVersion, Behaviour: in.Case.Scenario.Behaviour, Faults: simulator.Faults{Calls: []simulator.CallFault{fault}},
		}, in.now)
		if err != nil {
			return nil, err
		}
	}
	return in.refuser.Do(req)
}

func (in *invocation) read(req *http.Request, action, key string, stale bool) (*http.Response, error) {
	if old, ok := in.replies[key]; stale && ok && in.now().Sub(old.at) <= maxStaleness {
		in.hit()
		return old.open(), nil
	}
	response, err := in.rds.Do(req)
	if err != nil {
		return nil, err
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.reads = append(in.reads, key)
	in.looked = in.looked || action == "DescribeDBClusters" || action == "DescribeDBInstances"
	if in.replies == nil {
		return response, nil
	}
	body, err := io.ReadAll(response.Body)
	in.fresh[key] = reply{in.now(), *response, body}
	return in.fresh[key].open(), err
}

func (in *invocation) write(req *http.Request, replyLost bool) (*http.Response, error) {
	w := Write{
		By: in.Execution, Before: in.truth(), Holders: in.holders(), Unheard: replyLost,
		Stale: in.struck && in.fault.Kind == StaleRead, Cancelled: in.cancelledBefore, Approved: in.approvedBefore,
	}
	response, err := in.rds.Do(req)
	if err != nil {
		return nil, err
	}
	calls := in.rds.Calls()
	w.Call = calls[len(calls)-1]
	for i, n := len(w.Before.Upgrades), len(in.truth().Upgrades); i < n; i++ {
		w.Launched = append(w.Launched, i)
	}
	in.Writes = append(in.Writes, w)
	if w.accepted() {
		in.quietSince = in.now()
	}
	in.noteReads()
	in.note(in.Execution, "  %s", w)
	return response, nil
}
