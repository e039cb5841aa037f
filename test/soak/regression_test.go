package soak

import (
	"slices"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// Each test here is the smallest form of a kind of bug that the seeds have found.

// handWritten returns a case whose scenario's request names an exact version.
func handWritten(t *testing.T, scenario string, faults ...Fault) Case {
	t.Helper()
	s, err := simulator.Parse([]byte("formatVersion: 1" + scenario))
	if err != nil {
		t.Fatal(err)
	}
	request, err := api.ParseRequest(s.Request)
	if err != nil {
		t.Fatal(err)
	}
	s.Date = epoch
	return Case{Scenario: s, Request: request, Want: api.Upgraded, Goal: request.TargetVersion, Faults: faults, Deployed: true}
}

// keepsPromises fails the test on any violation, or if a fault that it relies on has not struck.
func keepsPromises(t *testing.T, c Case) {
	t.Helper()
	if c.Seed < 5 && slices.ContainsFunc(c.Faults, func(f Fault) bool { return f.Kind == InvokeTwice }) {
		next := c // the seed decides which twin is first
		next.Seed++
		keepsPromises(t, next)
	}
	r := play(t, c)
	for _, f := range c.Faults {
		if !r.Executions[0].met(f.Kind) {
			t.Errorf("no fault of the kind %q struck", f.Kind)
		}
	}
	violations := Check(r)
	for _, v := range violations {
		t.Error(v)
	}
	if len(violations) > 0 {
		r.Trace = where(r.Trace, func(l Line) bool { return !l.Read })
		t.Log(r)
	}
}

func TestALambdaThatOutlivesItsExecutionLeavesTheReportAlone(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40"}]
request: {database: db, targetVersion: "8.0.44", snapshot: false}`,
		Fault{Kind: AbortInFlight, State: "PollStatus", Call: "store"}))
}

func TestARefusedResumptionKeepsTheSnapshotInForce(t *testing.T) {
	c := handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", replicas: [{id: near}]}]
faults:
  calls: [{kind: refuse, action: ModifyDBInstance, resource: db, count: 2}]
request: {database: db, targetVersion: "8.0.44"}`)
	c.Restarts = []simulator.Duration{0}
	keepsPromises(t, c)
}

func TestARefusalForWantOfAnInstanceIsNotRetried(t *testing.T) {
	c := handWritten(t, `
globalClusters:
  - {id: db, engine: aurora-postgresql, version: "15.10", members: [{region: us-east-1}, {region: us-west-2, headless: true}]}
request: {database: db, targetVersion: "15.12", snapshot: false}`)
	c.Obstacle = "a secondary has no instance"
	keepsPromises(t, c)
}

func TestAManagedMinorLeavesAMemberThatIsAheadAlone(t *testing.T) {
	keepsPromises(t, handWritten(t, `
globalClusters: [{id: db, engine: aurora-postgresql, version: "15.10", members: [{region: us-east-1}, {region: us-west-2, version: "15.14"}]}]
request: {database: db, targetVersion: "15.12", strategy: managed, snapshot: false}`))
}

func TestAStoppedRunsLastStepFreesTheLockThatItTook(t *testing.T) {
	c := handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40"}]
request: {database: db, targetVersion: "8.0.40"}`,
		Fault{Kind: AbortInFlight, State: "ValidateTargetVersion", Call: "Describe"})
	c.Want = api.Unchanged
	keepsPromises(t, c)
}

func TestAClusterAheadOfItsInstancesIsWaitedForBeforeReplanning(t *testing.T) {
	c := handWritten(t, `
clusters: [{id: db, engine: aurora-postgresql, version: "15.10"}]
timing: {snapshot: 1s, startLag: 0s, minor: 1s, instanceLag: 5m}
happenings: [{onCall: CreateDBClusterSnapshot, after: 2s, database: db, autoMinor: "15.12"}]
request: {database: db, targetVersion: "15.14"}`)
	if states := len(play(t, c).Executions[0].States); states > 200 {
		t.Fatalf("the run went through %d states", states)
	}
	keepsPromises(t, c)
}

func TestAnAbandonedReplicaDoesNotHoldUpTheGroupsThatAreOwed(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances:
  - {id: db, engine: postgres, version: "15.10", replicas: [{id: near, parameterGroup: own}, {id: far, region: us-west-2}]}
parameterGroups: [{name: own, parameters: {work_mem: "4096"}}]
request: {database: db, targetVersion: "16.8", allowMajor: true, abandonReplicas: [far], snapshot: false}`,
		Fault{Kind: Abort, State: "CheckUpgradeLogs"}))
}

func TestAGlobalRollbackIsExplainedByTheRegionThatKnowsWhy(t *testing.T) {
	c := handWritten(t, `
globalClusters: [{id: db, engine: aurora-postgresql, version: "15.10", members: [{id: east}, {id: west, region: us-west-2}]}]
request: {database: db, targetVersion: "16.8", allowMajor: true, snapshot: false}`)
	c.Scenario.Faults.Upgrades = []simulator.UpgradeFault{{Database: "west", Count: 1, Logs: []simulator.LogFile{precheckLog}}}
	if got := play(t, c).Executions[0].Result.Brief().Blockers; !slices.Equal(got, []api.Code{precheckCause}) {
		t.Errorf("the blockers are %v", got)
	}
}

func TestAnAlarmThatIsRaisedWhileAHopIsHeldBackStopsIt(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40"}]
alarms: [{name: errors}]
happenings: [{after: 1s, alarm: errors}, {after: 1h, alarm: errors, state: OK}]
request: {database: db, targetVersion: "8.0.44", alarms: [errors], snapshot: false}`,
		Fault{Kind: Throttle, State: "UpgradePrimary", Call: "Modify"}))
}

func TestAQueuedChangeDoesNotBlockAnAdoptedUpgradeThatIsDone(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", upgrading: {to: "8.0.44"}, pending: {backupRetention: 14}}]
request: {database: db, targetVersion: "8.0.44"}`))
}

func TestAStoppedRehearsalDoesNotTakeAQueuedTargetForItsOwnCall(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", pending: {version: "8.0.44"}}]
request: {database: db, targetVersion: "8.0.44", rehearse: first}`,
		Fault{Kind: Abort, State: "WaitForCopy"}))
}

func TestACancelDoesNotSpoilAnAdoptedUpgradeThatFinishesTheJob(t *testing.T) {
	keepsPromises(t, handWritten(t, `
clusters: [{id: db, engine: aurora-postgresql, version: "15.10", upgrading: {to: "15.12"}}]
request: {database: db, targetVersion: "15.12"}`,
		Fault{Kind: Cancel, State: "PollStatus", Call: "store"}))
}

func TestAnAbortBeforeAnyCallIsNotBlamedForAQueuedTarget(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", pending: {version: "8.0.44"}}]
request: {database: db, targetVersion: "8.0.44", snapshot: false}`,
		Fault{Kind: Abort, Skip: 2}))
}

func TestAFinishedUpgradeWhoseReportCannotRunIsUpgraded(t *testing.T) {
	c := handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40"}]
request: {database: db, targetVersion: "8.0.44", snapshot: false}`,
		Fault{Kind: KillAfter, State: "Report", Count: 12, After: 1})
	c.Deployed = true
	keepsPromises(t, c)
}
