package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda/messages"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// An ending is one way through the definition.
type ending struct {
	name string
	// account is the body of a scenario; by default, oneCluster.
	account string
	request string
	// failures are the error names that a function's first invocations give.
	failures map[string][]string
	// person acts when approval is asked for.
	person person
	// outcome is the result's, or the error of an execution that fails without one.
	outcome api.Outcome
}

type person int

const (
	staysAway person = iota
	approves
	rejects
	cancels
)

const (
	oneCluster = `clusters: [{id: app, engine: aurora-postgresql, version: "15.10"}]` + "\n"
	global     = `globalClusters: [{id: app, engine: aurora-postgresql, version: "15.10", members: [{region: us-east-1}, {region: us-west-2}]}]
behaviour: {globalMinor: refused-2024}
`
	ownGroups = `instances: [{id: app, engine: postgres, version: "15.10", parameterGroup: own, replicas: [{id: app-replica, parameterGroup: own}]}]
parameterGroups: [{name: own, parameters: {work_mem: "4096"}}]
behaviour: {rebootAfterMajor: true}
`
	replicating = `clusters: [{id: app, engine: aurora-postgresql, version: "15.12", parameterGroup: own}]
clusterParameterGroups: [{name: own, parameters: {rds.logical_replication: "1"}}]
`
	toMinor = `{"database": "app", "targetVersion": "15.12"`
	toMajor = `{"database": "app", "targetVersion": "16", "allowMajor": true`
)

var endings = []ending{
	{name: "unchanged", request: `{"database": "app", "targetVersion": "15"}`, outcome: api.Unchanged},
	{name: "planned", request: toMajor + `, "dryRun": true}`, outcome: api.Planned},
	{name: "refused", request: `{"database": "app", "targetVersion": "16"}`, outcome: api.Refused},
	{name: "malformed input", request: `["app", 15.1]`, outcome: api.Refused},
	{
		name: "upgraded after a retry and an approval", account: ownGroups, request: toMajor + `, "approval": true}`,
		failures: map[string][]string{"PollStatus": {workflow.Transient}}, person: approves, outcome: api.Upgraded,
	},
	{
		name: "unfinished", account: global + `faults: {upgrades: [{region: us-east-1, reason: "Prechecks failed."}]}`,
		request: toMinor + `, "snapshot": false}`, outcome: api.Unfinished,
	},
	{
		name: "failed", account: oneCluster + `faults: {upgrades: [{after: 10s, reason: "See the pg_upgrade_precheck.log file."}]}`,
		request: toMajor + `, "snapshot": false}`, outcome: api.Failed,
	},
	{name: "rehearsed", request: toMinor + `, "rehearse": "only"}`, outcome: api.Planned},
	{
		name: "switched over, followed and analyzed", account: replicating, outcome: api.Upgraded,
		request: toMajor + `, "snapshot": false, "strategy": "blue-green", "wayBack": "24h", "sql": {"secretArn": "arn:aws:secretsmanager:us-east-1:123456789012:secret:app"}}`,
	},
	{name: "approval rejected", request: toMinor + `, "approval": true}`, person: rejects, outcome: api.Cancelled},
	{name: "approval withdrawn", request: toMinor + `, "approval": true}`, person: cancels, outcome: api.Cancelled},
	{name: "approval expired", request: toMinor + `, "approval": true, "approvalTimeout": "2s"}`, outcome: api.Refused},
	{
		name: "error caught", request: toMinor + `, "snapshot": false}`,
		failures: map[string][]string{"PollStatus": {workflow.Fatal}}, outcome: api.Unfinished,
	},
	{name: "report lost", request: `{}`, failures: map[string][]string{"Report": {workflow.Fatal}}, outcome: api.Unfinished},
}

const (
	executionName = "conformance"
	// stride is the simulated time that each invocation takes.
	stride = 45 * time.Second
)

// A performance is an ending's world, with handlers that behave alike on any engine. Time passes
// with each invocation and every Wait is zero, since another engine would sit them out in real time.
type performance struct {
	ending
	world *local.World
	// answer sends a decision to a task token, in the engine's own way.
	answer  func(ctx context.Context, token string, decision api.Decision) error
	invoked map[string]int
}

func (e ending) scenario(t *testing.T) simulator.Scenario {
	const preamble = `formatVersion: 1
date: "2026-05-12T09:00:00Z"
timing: {startLag: 10s, minor: 1m, major: 1m, snapshot: 1m, reboot: 2m, create: 10s, restore: 1m, delete: 10s, catchUp: 10s}
`
	return parseScenario(t, []byte(preamble+cmp.Or(e.account, oneCluster)))
}

func (e ending) stage(t *testing.T) *performance {
	world := newWorld(t, e.scenario(t))
	world.Workflow.Inspector = soundDatabase{}
	world.Workflow.SQL = func(_ context.Context, task sqltask.Task) (sqltask.Answer, error) {
		if task.Action == sqltask.AnalyzeGreen { // so that it is left for after the switchover
			return sqltask.Answer{}, errors.New("green cannot be reached")
		}
		return sqltask.Answer{}, nil
	}
	return &performance{ending: e, world: world, answer: world.Store.Decide, invoked: map[string]int{}}
}

// runner returns our own interpreter, on a clock that the world does not see.
func (p *performance) runner() local.Runner {
	runner := p.world.Runner
	runner.Clock, runner.Handlers = local.NewVirtualClock(p.world.Clock.Now()), map[string]handlers.Handler{}
	for function := range p.world.Handlers {
		runner.Handlers[function] = func(ctx context.Context, payload []byte) ([]byte, error) { return p.invoke(ctx, function, payload) }
	}
	return runner
}

func (p *performance) invoke(ctx context.Context, function string, payload []byte) ([]byte, error) {
	if err := p.world.Clock.Sleep(ctx, stride); err != nil {
		return nil, err
	}
	nth := p.invoked[function]
	p.invoked[function]++
	if failures := p.failures[function]; nth < len(failures) {
		return nil, messages.InvokeResponse_Error{Type: failures[nth], Message: "a failure on cue"}
	}
	if function == "RequestApproval" {
		return p.ask(ctx, payload)
	}
	output, err := p.world.Handlers[function](ctx, payload)
	if err != nil || function == "Report" {
		return output, err
	}
	var s run.State
	if err := json.Unmarshal(output, &s); err != nil {
		return nil, err
	}
	if s.Pace.Next != run.ToApproval { // for which it is the timeout
		s.Pace.WaitSeconds = 0
	}
	return json.Marshal(s)
}

func (p *performance) ask(ctx context.Context, payload []byte) ([]byte, error) {
	if p.person == cancels {
		if err := p.world.Store.Cancel(ctx, executionName, "dana"); err != nil {
			return nil, err
		}
	}
	output, err := handlers.RequestApproval(p.world.Workflow)(ctx, payload)
	if err != nil || p.person == staysAway {
		return output, err
	}
	asked, _, err := p.world.Store.Approval(ctx, executionName)
	if err != nil {
		return nil, err
	}
	decision := api.Decision{Approved: p.person == approves, PlanID: asked.Plan.PlanID, By: "dana", At: p.world.Clock.Now()}
	return output, p.answer(ctx, asked.Token, decision)
}

// A soundDatabase has nothing wrong inside it, and takes two slices to analyze.
type soundDatabase struct{}

func (soundDatabase) Check(context.Context, api.SQL, database.Member, string) (api.Findings, error) {
	return nil, nil
}

func (soundDatabase) Analyze(_ context.Context, _ api.SQL, _ database.Member, cursor json.RawMessage) (json.RawMessage, api.Findings, error) {
	if cursor == nil {
		return json.RawMessage(`{"table": "orders"}`), nil, nil
	}
	return nil, nil, nil
}
