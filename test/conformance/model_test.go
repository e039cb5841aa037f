//go:build external

package conformance

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/google/go-cmp/cmp"

	client "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/test/moto"
	"github.com/stepup-rds/stepup/test/soak"
)

type reply struct {
	Action string `json:"action"`
	Status int    `json:"status"`
	Body   string `json:"body"`
}

func TestRepliesFitTheAPIModel(t *testing.T) {
	tap := &wiretap{replies: map[reply]bool{}}
	tap.tour(t)
	served := tap.probe(t)
	for seed := range uint64(30) {
		c := soak.Generate(seed + 1)
		tap.upgrade(t, c.Scenario, encode(t, c.Request))
	}
	for _, e := range endings {
		tap.upgrade(t, e.scenario(t), []byte(strings.Replace(e.request, `"approval": true`, `"approval": false`, 1)))
	}

	replies := slices.Collect(maps.Keys(tap.replies))
	for _, action := range served {
		if !slices.ContainsFunc(replies, func(r reply) bool { return r.Action == action && r.Status == http.StatusOK }) {
			t.Errorf("%s never succeeded: add a call to testdata/tour.txt", action)
		}
	}
	for _, departure := range departures(t, replies) {
		t.Error(departure)
	}
	t.Logf("checked %d different replies to %d actions", len(replies), len(served))
}

func TestTheModelCheckSeesDepartures(t *testing.T) {
	result := func(body string) reply {
		return reply{"DescribeDBClusters", http.StatusOK, `<DescribeDBClustersResponse xmlns="http://rds.amazonaws.com/doc/2014-10-31/"><DescribeDBClustersResult>` +
			body + `</DescribeDBClustersResult><ResponseMetadata/></DescribeDBClustersResponse>`}
	}
	failure := func(code string) reply {
		return reply{"DescribeDBClusters", http.StatusBadRequest, "<ErrorResponse><Error><Code>" + code + "</Code></Error></ErrorResponse>"}
	}
	got := departures(t, []reply{
		result("<Clusters/>"), result("<DBClusters><member/></DBClusters>"),
		result("<DBClusters><DBCluster><MultiAZ>yes</MultiAZ></DBCluster></DBClusters>"),
		failure("DBClusterNotFound"), failure("DBClusterNotFoundFault"),
	})
	want := []string{
		"DescribeDBClusters: DBClusterNotFoundFault comes with status 404, not 400",
		"DescribeDBClusters: it has no error DBClusterNotFound",
		"DescribeDBClusters: the result has no member Clusters",
		"DescribeDBClusters: the result.DBClusters lists member, not DBCluster",
		"DescribeDBClusters: the result.DBClusters[].MultiAZ is not a boolean: 'yes'",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// departures asks the botocore that is installed with moto.
func departures(t *testing.T, replies []reply) []string {
	python := filepath.Join(filepath.Dir(os.Getenv(moto.Variable)), "python")
	command := exec.CommandContext(t.Context(), python, "testdata/check_replies.py")
	command.Stdin, command.Stderr = bytes.NewReader(encode(t, replies)), t.Output()
	command.Env = []string{"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull}
	output, err := command.Output()
	check(t, err)
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}

// A wiretap is an HTTP client that keeps the simulator's replies to calls of RDS.
type wiretap struct {
	account *simulator.RDS

	mu      sync.Mutex
	replies map[reply]bool
}

var requestID = regexp.MustCompile(`<RequestId>[^<]*`)

func (w *wiretap) Do(request *http.Request) (*http.Response, error) {
	sent, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	request.Body = io.NopCloser(bytes.NewReader(sent))
	response, err := w.account.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(body))
	if form, _ := url.ParseQuery(string(sent)); form.Has("Action") && !bytes.Contains(body, []byte("<Code>InvalidAction<")) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.replies[reply{form.Get("Action"), response.StatusCode, requestID.ReplaceAllString(string(body), "<RequestId>1")}] = true
	}
	return response, err
}

func (w *wiretap) open(t *testing.T, scenario simulator.Scenario) *local.VirtualClock {
	clock := local.NewVirtualClock(scenario.Date)
	var err error
	w.account, err = simulator.New(scenario, clock.Now)
	check(t, err)
	return clock
}

// call sends "ACTION NAME=VALUE ...", and returns the error's code, if there is one.
func (w *wiretap) call(t *testing.T, line string) string {
	form := "Version=2014-10-31&Action=" + strings.Join(strings.Fields(line), "&")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://127.0.0.1/", strings.NewReader(form))
	check(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := w.Do(request)
	check(t, err)
	check(t, response.Body.Close())
	calls := w.account.Calls()
	return calls[len(calls)-1].ErrorCode
}

var (
	resourceName = regexp.MustCompile(`\b(app|own|bgd)\b`)
	deploymentID = regexp.MustCompile(`bgd-\w+`)
)

// deployment returns the identifier that RDS gave the tour's blue/green deployment.
func (w *wiretap) deployment() string {
	for r := range w.replies {
		if r.Action == "CreateBlueGreenDeployment" && r.Status == http.StatusOK {
			return deploymentID.FindString(r.Body)
		}
	}
	return ""
}

// tour makes each call of testdata/tour.txt: first about resources that do not exist, then as
// written, then again, which many refuse. An hour passes before the next.
func (w *wiretap) tour(t *testing.T) {
	clock := w.open(t, parseScenario(t, read(t, "testdata/tour.yaml")))
	for line := range strings.Lines(string(read(t, "testdata/tour.txt"))) {
		line = strings.ReplaceAll(line, "{deployment}", w.deployment())
		if astray := resourceName.ReplaceAllString(line, "missing"); astray != line {
			w.call(t, astray)
		}
		if code := w.call(t, line); code != "" {
			t.Errorf("%s from %s", code, line)
		}
		w.call(t, line)
		check(t, clock.Sleep(t.Context(), time.Hour))
	}
}

// probe calls every action that the SDK knows, without parameters, and returns those that are served.
func (w *wiretap) probe(t *testing.T) (served []string) {
	for method := range reflect.TypeFor[*rds.Client]().Methods() {
		if w.call(t, method.Name) != "InvalidAction" {
			served = append(served, method.Name)
		}
	}
	return served
}

// upgrade runs the workflow. Refusals that a scenario words itself are not the simulator's, and are left out.
func (w *wiretap) upgrade(t *testing.T, scenario simulator.Scenario, request []byte) {
	scenario.Faults.Calls = slices.DeleteFunc(scenario.Faults.Calls, func(f simulator.CallFault) bool { return f.Code != "" })
	clock := w.open(t, scenario)
	runner, workflow := local.NewRunner(client.New(local.SimulatedConfig(scenario, w)), new(store.Memory), hasty{clock})
	workflow.Inspector = soundDatabase{}
	_, err := runner.Run(t.Context(), executionName, request)
	check(t, err)
}

// A hasty clock makes every wait longer, so that there are fewer polls.
type hasty struct{ *local.VirtualClock }

func (h hasty) Sleep(ctx context.Context, d time.Duration) error {
	return h.VirtualClock.Sleep(ctx, 20*d)
}
