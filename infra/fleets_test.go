package main

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// planInFleet plans the scenario's request as a fleet plans each of its databases.
func (e *exercise) planInFleet() {
	request, err := api.ParseRequest(e.scenario.Request)
	must(e.t, err)
	_, err = handlers.Plan(e.t.Context(), e.workflow("plan-fleet"), request)
	must(e.t, err)
}

// rollOut runs the scenario's fleet, each function in its own role, and then its rarer paths.
func (e *exercise) rollOut() {
	ctx, test := e.t.Context(), e.workflow(bystander)
	for _, db := range e.rds.Databases() {
		if db.Kind == simulator.KindGlobalCluster {
			db.Region = homeRegion
		}
		must(e.t, test.RDS.Tag(ctx, db.Region, db.ARN, map[string]string{api.ManagedTag: "true"}))
	}
	file, err := fleet.Parse(e.scenario.Request)
	must(e.t, err)
	locks := e.workflow(bystander).Store
	locks.Running = func(context.Context, string) (bool, error) { return false, nil }
	ended := run.Execution{ID: arnOf("states", homeRegion, "execution:"+fleetMachineName+":ended"), Name: "ended"}

	runner := local.NewFleetRunner(local.Runner{Handlers: handlers.All(test), Clock: e.clock, Store: test.Store}, test)
	for _, f := range fleetFunctions {
		handler := deployed.Fleet(e.workflow(f.name)).Handlers()[f.placeholder()]
		runner.Handlers[f.placeholder()] = func(ctx context.Context, payload []byte) ([]byte, error) {
			if f.name == "plan-fleet" || f.name == "start-wave" { // each meets a lock that has been left behind
				must(e.t, locks.Hold(ctx, store.Lease{Database: "fleet " + file.Key(homeRegion), Owner: ended}))
			}
			return handler(ctx, payload)
		}
	}
	file.DryRun = true
	dryRun, err := json.Marshal(file)
	must(e.t, err)
	_, err = runner.Run(ctx, "dry", dryRun)
	must(e.t, err)
	ending, err := runner.Run(ctx, "first", e.scenario.Request)
	must(e.t, err)
	if got := ending.Result; string(got.Outcome) != e.scenario.Expect.Outcome {
		e.t.Fatalf("the fleet ended %s: %s", got.Outcome, got.Summary)
	}
	e.loseChild(ending.Result.Execution)
	e.steerFleet()
}

// loseChild puts a fleet that has ended back in mid-wave, with a child that has left no result, and has it cancelled and reported.
func (e *exercise) loseChild(name string) {
	ctx, records := e.t.Context(), e.workflow(bystander).Store
	record, err := records.Fleet(ctx, name)
	must(e.t, err)
	entries, err := records.Entries(ctx, name, 0, record.Size())
	must(e.t, err)
	record.Execution.Name, record.FinishedAt, entries[0].Execution = "lost", time.Time{}, ""
	record.Lanes[0] = fleet.Slot{Turn: 1, Busy: true}
	rewind := func() {
		must(e.t, records.SaveFleet(ctx, record))
		must(e.t, records.SaveEntries(ctx, "lost", 0, entries))
		must(e.t, records.Hold(ctx, store.Lease{Database: "fleet " + record.Key, Owner: record.Execution}))
	}
	rewind()
	must(e.t, records.Cancel(ctx, "lost", "a test"))
	_, err = deployed.Fleet(e.workflow("next-database")).NextDatabase(ctx, rollout.Lane{Place: rollout.Place{Fleet: "lost"}, Name: "child", Ended: &rollout.ChildEnding{}})
	must(e.t, err)
	rewind()
	_, err = deployed.Fleet(e.workflow("report-fleet")).ReportFleet(ctx, rollout.State{Execution: record.Execution})
	must(e.t, err)
	rewind()
	must(e.t, deployed.Fleet(e.workflow(fleetAbortReporter)).ReportAbort(ctx, run.Closure{Name: "lost", Status: "ABORTED"}))
}

// steerFleet makes the calls of fleet run, of watch, and of a schedule.
func (e *exercise) steerFleet() {
	ctx := e.t.Context()
	for _, role := range []string{"run", "schedules", "approve"} {
		client, err := sfn.Connect(ctx, e.access(role), arnOf("states", homeRegion, "stateMachine:"+fleetMachineName))
		must(e.t, err)
		if role != "approve" {
			must(e.t, client.Fleets().Start(ctx, "first", e.scenario.Request))
		}
		if role != "schedules" {
			_, err = client.FleetRunning(ctx, "first")
			must(e.t, err)
			_, _, err = (&rollout.View{Store: client.Store(), Name: "first"}).Look(ctx)
			must(e.t, err)
		}
	}
}

const otherAccount = "arn:aws:iam::210987654321:role/stepup-member"

func scheduledFleet(roles string) (config, error) {
	return parseConfig([]byte(`{"formatVersion": 1, "roles": [` + roles + `], "schedules": [{"name": "all", "cron": "0 3 ? * SUN *", "timeZone": "UTC",
		"request": {"targetVersion": "latest-minor", "waves": [{"name": "far", "tags": {"env": "prod"}, "roleArn": "` + otherAccount + `"}]}}]}`))
}

func TestAFleetIsScheduledIntoAConfiguredAccountOnly(t *testing.T) {
	for roles, want := range map[string]string{"": "add it to roles", `"arn:aws:iam::210987654321:role/*"`: "not the ARN of one role"} {
		if _, err := scheduledFleet(roles); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with the roles [%s], got %v", roles, err)
		}
	}
	c, err := scheduledFleet(`"` + otherAccount + `"`)
	must(t, err)
	delivered := strings.Replace(c.Schedules[0].input, "<aws.scheduler.scheduled-time>", "2026-03-22T02:00:00Z", 1)
	if file, err := fleet.Parse([]byte(delivered)); err != nil || file.ScheduledTime.IsZero() || file.RequestOf(0).RoleARN != otherAccount {
		t.Errorf("%s is read as %+v, %v", delivered, file, err)
	}
	template := synthesize(t, c)
	template.HasResourceProperties(new("AWS::Scheduler::Schedule"), object{"Target": object{"Arn": object{"Ref": assertions.Match_StringLikeRegexp(new("^FleetMachine"))}}})

	member := permissions(t, assertions.Template_FromStack(newMemberStack(newApp(t), c), nil))["member"]
	for role, policy := range permissions(t, template) {
		reachesDatabases := false
		for _, p := range policy {
			if (grant{actions: []string{p.action}}).onDatabases() {
				if reachesDatabases = true; !slices.ContainsFunc(member, func(m permission) bool { return m.String() == p.String() }) {
					t.Errorf("the member role lacks %s, which %s has", p, role)
				}
			}
		}
		if policy.allow(use{action: "sts:AssumeRole", resource: otherAccount}) != reachesDatabases || policy.allow(use{action: "sts:AssumeRole", resource: otherAccount + "-2"}) {
			t.Errorf("%s reaches databases: %t, and may assume the wrong roles", role, reachesDatabases)
		}
	}
	for _, p := range member {
		if !like("rds:Describe*", p.action) && !like("rds:List*", p.action) && !like("cloudwatch:*", p.action) {
			checkWrite(t, "member", p)
		}
	}
}
