package cli_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	upgradeMachine = "stepup-upgrade"
	fleetMachine   = "stepup-fleet"
	machinePrefix  = "arn:aws:states:us-east-1:123456789012:stateMachine:"
)

type object = map[string]any

// A fakeStack is as much of Step Functions and DynamoDB as the command line uses. Its executions
// are the shipped definition and handlers.
type fakeStack struct {
	runner     local.Runner
	fleets     local.FleetRunner
	table      store.Memory
	executions sync.Map // name → *fakeExecution
}

type fakeExecution struct {
	machine string
	abort   context.CancelFunc
	ended   chan struct{}

	mu          sync.Mutex // guards the rest
	description object
	history     []object
}

func newFakeStack(client aws.HTTPClient, endpoint string, clock asl.Clock) *fakeStack {
	config := local.SimulatedConfig(simulator.Scenario{}, client)
	config.BaseEndpoint = &endpoint
	s := new(fakeStack)
	runner, workflow := local.NewRunner(rds.New(config), &s.table, clock)
	s.runner, s.fleets, workflow.Policy.RequireTag = runner, local.NewFleetRunner(runner, workflow), true
	s.fleets.Attend = func(id string) (func(), error) {
		child := s.open(upgradeMachine, strings.TrimPrefix(id, local.ExecutionID("")), "", func() {})
		return func() { child.close(asl.Ending{}, false) }, nil // its result is in the store
	}
	return s
}

func (s *fakeStack) close() {
	for _, e := range s.executions.Range {
		e.(*fakeExecution).abort()
	}
	for _, e := range s.executions.Range {
		<-e.(*fakeExecution).ended
	}
}

// execution finds one by its name or its ARN.
func (s *fakeStack) execution(name string) *fakeExecution {
	found, _ := s.executions.Load(name[strings.LastIndexByte(name, ':')+1:])
	e, _ := found.(*fakeExecution)
	return e
}

// serve answers a call with a reply, or with an error's code.
func (s *fakeStack) serve(action string, body []byte) (reply any, code string) {
	var in struct{ StateMachineArn, ExecutionArn, Name, Input, TaskToken, Output, Error string }
	_ = json.Unmarshal(body, &in)
	e, machine := s.execution(in.ExecutionArn), strings.TrimPrefix(in.StateMachineArn, machinePrefix)
	switch {
	case !slices.Contains([]string{"", upgradeMachine, fleetMachine}, machine):
		return nil, "StateMachineDoesNotExist"
	case in.ExecutionArn != "" && (e == nil || !strings.Contains(in.ExecutionArn, ":execution:"+e.machine+":")):
		return nil, "ExecutionDoesNotExist"
	}
	switch action {
	case "DescribeStateMachine":
	case "StartExecution":
		s.start(machine, in.Name, in.Input)
	case "DescribeExecution":
		return e.snapshot(func() any { return e.description }), ""
	case "GetExecutionHistory":
		return e.snapshot(func() any { return object{"events": e.history[:min(len(e.history), 10)]} }), ""
	case "SendTaskSuccess":
		var decision api.Decision
		if json.Unmarshal([]byte(in.Output), &decision) != nil || s.runner.Store.Decide(context.Background(), in.TaskToken, decision) != nil {
			return nil, "TaskTimedOut"
		}
	case "SendTaskFailure": // the local runner cannot fail a task, and a refusal leads to the same state
		if in.Error != "Withdrawn" || s.runner.Store.Decide(context.Background(), in.TaskToken, api.Decision{}) != nil {
			return nil, "TaskTimedOut"
		}
	default:
		return s.serveTable(action, body)
	}
	return object{}, ""
}

func (s *fakeStack) open(machine, name, input string, abort context.CancelFunc) *fakeExecution {
	e := &fakeExecution{
		machine: machine, abort: abort, ended: make(chan struct{}),
		description: object{"name": name, "input": input, "status": "RUNNING", "startDate": time.Now().Unix()},
	}
	s.executions.Store(name, e)
	return e
}

func (s *fakeStack) start(machine, name, input string) {
	ctx, abort := context.WithCancel(context.Background())
	e, runner := s.open(machine, name, input, abort), s.runner
	runner.Observe = e.enter
	go func() {
		if machine == fleetMachine {
			ending, _ := s.fleets.Run(ctx, name, []byte(input))
			e.close(ending.Ending, ctx.Err() != nil)
		} else {
			ending, _ := runner.Run(ctx, name, []byte(input))
			e.close(ending.Ending, ctx.Err() != nil)
		}
	}()
}

func (e *fakeExecution) close(ending asl.Ending, aborted bool) {
	defer close(e.ended)
	e.mu.Lock()
	defer e.mu.Unlock()
	switch d := e.description; {
	case aborted:
		d["status"] = "ABORTED"
	case ending.Succeeded:
		d["status"], d["output"] = "SUCCEEDED", string(ending.Output)
	default:
		d["status"], d["error"], d["cause"] = "FAILED", ending.Error, ending.Cause
	}
}

func (e *fakeExecution) enter(t asl.Transition) {
	e.mu.Lock()
	defer e.mu.Unlock()
	kind := "TaskStateEntered"
	if strings.HasSuffix(t.State, "?") {
		kind = "ChoiceStateEntered"
	}
	e.history = slices.Insert(e.history, 0, object{"type": kind, "stateEnteredEventDetails": object{"name": t.State, "input": string(t.Input)}})
}

func (e *fakeExecution) snapshot(read func() any) json.RawMessage {
	e.mu.Lock()
	defer e.mu.Unlock()
	encoded, _ := json.Marshal(read())
	return encoded
}

func (s *fakeStack) serveTable(action string, body []byte) (reply any, code string) {
	type text struct{ S string }
	type attributes = map[string]text
	var in struct {
		TableName                            string
		Key, Item, ExpressionAttributeValues attributes
	}
	if json.Unmarshal(body, &in) != nil || in.TableName != upgradeMachine {
		return nil, "ResourceNotFoundException"
	}
	key := func(a attributes) store.Key { return store.Key{Kind: a["kind"].S, Name: a["name"].S} }
	stored := func(item store.Item) attributes {
		return attributes{"kind": {item.Kind}, "name": {item.Name}, "data": {string(item.Data)}, "revision": {item.Revision}}
	}
	ctx := context.Background()
	switch action {
	case "GetItem":
		item, _ := s.table.Get(ctx, key(in.Key))
		return object{"Item": stored(item)}, ""
	case "PutItem":
		_ = s.table.Put(ctx, store.Item{Key: key(in.Item), Data: []byte(in.Item["data"].S), Revision: in.Item["revision"].S})
		return object{}, ""
	case "Query":
		items := []attributes{}
		_ = s.table.Each(ctx, in.ExpressionAttributeValues[":kind"].S, func(item store.Item) bool {
			items = append(items, stored(item))
			return true
		})
		return object{"Items": items}, ""
	}
	return nil, "UnknownOperationException"
}
