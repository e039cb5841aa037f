package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/secrets"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// An exercise is a scenario run by the deployed wiring, each function with a client of its own.
type exercise struct {
	*recorder
	t        *testing.T
	scenario simulator.Scenario
	clock    *local.VirtualClock
	features features
	// before, if set, is called ahead of each invocation.
	before func(function string, s run.State)
	// repeat has each upgrade step come half an hour after the same step of an earlier run.
	repeat bool
	// last is the state as the last step was given it.
	last run.State
}

// A stridingClock sleeps for no less than 40 seconds: more rounds of polling would show no new call.
type stridingClock struct{ *local.VirtualClock }

func (c stridingClock) Sleep(ctx context.Context, d time.Duration) error {
	return c.VirtualClock.Sleep(ctx, max(d, 40*time.Second))
}

// bystander makes the calls that are the test's own.
const bystander = "the test"

func newExercise(t *testing.T, document []byte, uses ledger) *exercise {
	scenario, err := simulator.Parse(document)
	must(t, err)
	if scenario.Date.IsZero() {
		scenario.Date = time.Date(2026, time.May, 12, 9, 0, 0, 0, time.UTC)
	}
	scenario.Region = homeRegion
	clock := local.NewVirtualClock(scenario.Date)
	rds, err := simulator.New(scenario, clock.Now)
	must(t, err)
	return &exercise{recorder: &recorder{rds: rds, uses: uses, items: map[[2]string]json.RawMessage{}}, t: t, scenario: scenario, clock: clock}
}

func (e *exercise) access(role string) aws.Config {
	return local.SimulatedConfig(e.scenario, e.as(role))
}

func (e *exercise) workflow(role string) *workflow.Workflow {
	settings := deployed.Settings{Table: tableName, Topic: arnOf("sns", homeRegion, topicName), Policy: config{Features: e.features}.policy()}
	w := deployed.New(e.access(role), settings, e.clock.Now, io.Discard)
	w.Inspector = inspect.Inspector{Logins: secrets.Logins(e.access(role))}
	w.SQL = e.sql
	if role == "plan" { // stepup plan never reads the stack's table
		w.Store.Table = new(store.Memory)
	}
	return w
}

// optIn plans as the CI roles do, and tags what the plan asks for and no more. So the policies are
// also held to the plan's idea of what needs the tag.
func (e *exercise) optIn() {
	request, err := api.ParseRequest(e.scenario.Request)
	must(e.t, err)
	_, err = handlers.Plan(e.t.Context(), e.workflow("run"), request)
	must(e.t, err)
	plan, err := handlers.Plan(e.t.Context(), e.workflow("plan"), request)
	must(e.t, err)
	for _, finding := range plan.Findings {
		for _, db := range e.rds.Databases() {
			if finding.Code == api.NotManaged && slices.Contains(finding.Objects, db.ID) {
				region := db.Region
				if db.Kind == simulator.KindGlobalCluster {
					region = homeRegion
				}
				must(e.t, e.workflow(bystander).RDS.Tag(e.t.Context(), region, db.ARN, map[string]string{api.ManagedTag: "true"}))
			}
		}
	}
}

// run executes the scenario's request, approving its plan if asked, and checks its outcome.
func (e *exercise) run(name string) {
	answers := &store.Store{Table: new(store.Memory), Now: e.clock.Now}
	runner := local.Runner{Handlers: map[string]handlers.Handler{}, Clock: stridingClock{e.clock}, Store: answers}
	for _, f := range e.features.functions() {
		handler := handlers.All(e.workflow(f.name))[f.placeholder()]
		runner.Handlers[f.placeholder()] = func(ctx context.Context, payload []byte) ([]byte, error) {
			task, err := handlers.ReadTask(payload)
			must(e.t, err)
			s := *task.State
			if s.Production.Database.ARN != "" {
				e.last = s
			}
			if e.before != nil {
				e.before(f.name, s)
			}
			if e.repeat && strings.HasPrefix(f.name, "upgrade-") {
				s.StartedAt = s.StartedAt.Add(-time.Hour)
				_, err := handler(ctx, marshal(e.t, s))
				must(e.t, errors.Join(err, e.clock.Sleep(ctx, 30*time.Minute)))
			}
			output, err := handler(ctx, payload)
			if f.name == "request-approval" {
				approval, _, _ := e.workflow(bystander).Store.Approval(ctx, name)
				must(e.t, answers.Decide(ctx, approval.Token, api.Decision{Approved: true, PlanID: approval.Plan.PlanID, By: "a test"}))
			}
			return output, err
		}
	}
	ending, err := runner.Run(e.t.Context(), name, e.scenario.Request)
	must(e.t, err)
	if got, want := string(ending.Result.Outcome), e.scenario.Expect.Outcome; got != want {
		e.t.Errorf("the run ended %s, want %s: %+v", got, want, ending.Result.Findings.Blockers())
	}
}

func executionARN(name string) string {
	return arnOf("states", homeRegion, "execution:"+machineName+":"+name)
}

// leaveLock puts the database's lock in the name of an execution that has ended.
func (e *exercise) leaveLock(database string) {
	locks := e.workflow(bystander).Store
	locks.Running = func(context.Context, string) (bool, error) { return false, nil }
	must(e.t, locks.Hold(e.t.Context(), store.Lease{Database: database, Owner: run.Execution{ID: executionARN("ended"), Name: "ended"}}))
}

// resetGroup attaches a default group behind the run's back.
func (e *exercise) resetGroup(ref database.Ref, kind database.GroupKind, name string) {
	must(e.t, e.workflow(bystander).RDS.Modify(e.t.Context(), ref, rds.Change{Groups: map[database.GroupKind]string{kind: name}}))
}

// crash reports the last run's state as if the execution had crashed or been aborted, both there
// and before its first step had returned.
func (e *exercise) crash() {
	ctx := e.t.Context()
	known := e.last
	known.Execution, known.Production.Status = run.Execution{ID: executionARN("aborted"), Name: "aborted"}, run.Prepared
	known.Production.Findings = api.Findings{api.Note(api.TargetPending, "app", "The target was queued.", "Nothing.")}
	must(e.t, e.workflow(bystander).Store.SaveState(ctx, &known))
	for _, name := range []string{"aborted", "unrecorded"} {
		must(e.t, e.workflow(bystander).Store.Hold(ctx, store.Lease{Database: known.Production.Database.ARN, Owner: run.Execution{ID: executionARN(name), Name: name}}))
		must(e.t, handlers.ReportAbort(e.workflow(abortReporter))(ctx, run.Closure{ExecutionARN: executionARN(name), Name: name, Status: "ABORTED"}))
	}
	for _, s := range []run.State{known, {Execution: known.Execution}} {
		s.Crash = &run.Crash{Error: "Lambda.Unknown"}
		_, err := handlers.Report(e.workflow("report"))(ctx, marshal(e.t, s))
		must(e.t, err)
	}
}

// steer makes the calls of run --detach, watch, cancel, history and approve.
func (e *exercise) steer() {
	ctx := e.t.Context()
	connect := func(role string) *sfn.Client {
		client, err := sfn.Connect(ctx, e.access(role), arnOf("states", homeRegion, "stateMachine:"+machineName))
		must(e.t, err)
		return client
	}
	run, approve := connect("run"), connect("approve")
	must(e.t, run.Start(ctx, "first", e.scenario.Request))
	for _, watcher := range []*sfn.Client{run, approve} {
		_, err := watcher.Follow(ctx, "first", func([]byte) {})
		must(e.t, err)
		_, err = watcher.Store().Run(ctx, "first") // what Follow falls back on after 90 days
		must(e.t, err)
	}
	must(e.t, run.Store().Cancel(ctx, "first", "a test"))
	_, _, err := run.Store().Approval(ctx, "first")
	must(e.t, errors.Join(err, run.FailApproval(ctx, "token", workflow.Withdrawn)))
	_, err = run.Store().Leases(ctx)
	must(e.t, err)
	must(e.t, run.Store().History(ctx, func(api.Brief) bool { return true }))
	_, _, err = approve.Store().Approval(ctx, "first")
	must(e.t, err)
	must(e.t, approve.Decide(ctx, "token", api.Decision{Approved: true}))
	must(e.t, connect("schedules").Start(ctx, "second", e.scenario.Request))
}
