package acceptance

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v3"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/scenarios"
	"github.com/stepup-rds/stepup/statemachine"
)

// An account is a simulated AWS account with the workflow in it.
type account struct {
	*local.World
	t *testing.T
}

// parse reads a scenario without its heading.
func parse(tb testing.TB, text string) simulator.Scenario {
	tb.Helper()
	scenario, err := simulator.Parse([]byte("formatVersion: 1\ndate: \"2026-05-12T09:00:00Z\"\n" + text))
	if err != nil {
		tb.Fatal(err)
	}
	return scenario
}

func builtIn(name string) simulator.Scenario {
	return must(simulator.Parse(must(scenarios.Read(name))))
}

// open builds an account in which no wait is shorter than a stride. Most of a run's cost is its
// polls; the tests of the incidents keep the real pace.
func open(t *testing.T, scenario simulator.Scenario) account {
	a := account{must(local.NewWorld(scenario)), t}
	a.Clock = stridingClock{a.Clock}
	return a
}

const stride = 30 * time.Second

type stridingClock struct{ asl.Clock }

func (c stridingClock) Sleep(ctx context.Context, d time.Duration) error {
	if d == 0 {
		return nil
	}
	return c.Clock.Sleep(ctx, max(d, stride))
}

// to returns a request for the database "app". Further fields are in YAML.
func to(version string, fields ...string) []byte {
	request := map[string]any{"database": "app", "targetVersion": version}
	if err := yaml.Unmarshal([]byte(strings.Join(fields, "\n")), &request); err != nil {
		panic(err)
	}
	return must(json.Marshal(request))
}

const (
	major  = "allowMajor: true"
	dryRun = "dryRun: true"
)

// An execution is one that has ended.
type execution struct {
	account
	api.Result
	ending local.Ending
	states []string
	// before is the truth when it began.
	before []simulator.DatabaseState
	// calls are those that RDS received during this execution.
	calls []simulator.Call
}

func (a account) run(request []byte) execution {
	a.t.Helper()
	return a.runUntil(request, func(execution) bool { return false })
}

// runUntil aborts the execution on entering the first state at which stop holds.
func (a account) runUntil(request []byte, stop func(soFar execution) bool) execution {
	a.t.Helper()
	ctx, abort := context.WithCancel(a.t.Context())
	defer abort()
	r, before := execution{account: a, before: a.RDS.Databases()}, len(a.RDS.Calls())
	a.Observe = func(entered asl.Transition) {
		if r.states = append(r.states, entered.State); stop(r) {
			abort()
		}
	}
	ending, err := a.Execute(ctx, request)
	if err != nil {
		a.t.Fatal(err)
	}
	r.ending, r.Result, r.calls = ending, ending.Result, a.RDS.Calls()[before:]
	r.checkPromises(ctx.Err() != nil)
	return r
}

// entering stops a run at the first visit to a state.
func entering(state string) func(execution) bool {
	return func(r execution) bool { return slices.Contains(r.states, state) }
}

func (a account) wait(d time.Duration) {
	if err := a.Clock.Sleep(a.t.Context(), d); err != nil {
		a.t.Fatal(err)
	}
}

// want checks the outcome, and findings given as "SEVERITY CODE" and any words that they must hold.
func (r execution) want(outcome api.Outcome, findings ...string) execution {
	r.t.Helper()
	if r.Outcome != outcome {
		r.t.Fatalf("the outcome is %s, want %s\n%s", r.Outcome, outcome, listing(r.Findings))
	}
	wantFindings(r.t, r.Findings, findings...)
	return r
}

func wantFindings(t *testing.T, got api.Findings, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		words := strings.Fields(want)
		if !slices.ContainsFunc(got, func(f api.Finding) bool {
			text := listing(api.Findings{f})
			return strings.HasPrefix(text, words[0]+" "+words[1]+" ") &&
				!slices.ContainsFunc(words[2:], func(word string) bool { return !strings.Contains(text, word) })
		}) {
			t.Errorf("no finding fits %q among\n%s", want, listing(got))
		}
	}
}

func listing(findings api.Findings) string {
	var text strings.Builder
	for _, f := range findings {
		text.WriteString(strings.Join(slices.Concat([]string{string(f.Severity), string(f.Code), f.Resource, f.Summary, f.Fix}, f.Objects), " ") + "\n")
	}
	return text.String()
}

// wantStates checks the states visited, but for those that only route or wait. A state is listed
// once however often it is entered in a row.
func (r execution) wantStates(want ...string) {
	r.t.Helper()
	var definition struct {
		States map[string]struct{ Type string }
	}
	equal(r.t, json.Unmarshal([]byte(statemachine.Upgrade), &definition), nil)
	equal(r.t, slices.Compact(where(r.states, func(s string) bool {
		return !slices.Contains(list("Pass", "Choice", "Wait"), definition.States[s].Type)
	})), want)
}

// A story is one request to one account, and how it must end.
type story struct {
	account  string
	request  []byte
	outcome  api.Outcome
	findings []string
	// sent is every upgrade call that RDS must receive, as run.sent spells them.
	sent []string
	then func(t *testing.T, r execution)
}

func tell(t *testing.T, stories map[string]story) {
	t.Parallel()
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := open(t, parse(t, s.account)).run(s.request).want(cmp.Or(s.outcome, api.Upgraded), s.findings...)
			equal(t, r.sent(), s.sent)
			if s.then != nil {
				s.then(t, r)
			}
		})
	}
}

func list(items ...string) []string { return items }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %q", part, text)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
