package soak

import (
	"fmt"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// These are the bugs of calls whose replies a run never got.

func TestApplyingAQueuedTargetTwiceIsNoRefusal(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", pending: {version: "8.0.44"}}]
request: {database: db, targetVersion: "8.0.44", snapshot: false}`,
		Fault{Kind: KillAfter, State: "UpgradePrimary", Call: "Modify"}))
}

func TestAQueuedTargetIsNoSignThatAnUnansweredCallArrived(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", pending: {version: "8.0.44"}}]
request: {database: db, targetVersion: "8.0.44", snapshot: false}`,
		Fault{Kind: ServerError, State: "UpgradePrimary", Call: "Modify"}))
}

func TestARunOwnsAnUpgradeThatItsDeadLambdaSent(t *testing.T) {
	for _, kind := range []FaultKind{KillAfter, InvokeTwice} {
		keepsPromises(t, handWritten(t, `
clusters: [{id: db, engine: aurora-postgresql, version: "15.10"}]
behaviour: {pendingSurvivesFailure: true, eventsMissing: true}
faults: {upgrades: [{count: 1, hidden: true}]}
happenings: [{onCall: ModifyDBCluster, after: 1m, database: db, queue: {backupRetention: 21}}]
request: {database: db, targetVersion: "15.12", snapshot: false}`,
			Fault{Kind: kind, State: "UpgradePrimary", Call: "Modify"}))
	}
}

func TestARunOwnsAReplicaThatItsUnansweredCallBroke(t *testing.T) {
	for _, kind := range []FaultKind{KillAfter, LostReply} {
		c := handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", replicas: [{id: near}]}]
timing: {startLag: 0s, minor: 3s}
behaviour: {pendingClearsAtStart: true, eventsMissing: true}
faults: {upgrades: [{database: near, outcome: replica-broken}]}
request: {database: db, targetVersion: "8.0.44", snapshot: false}`,
			Fault{Kind: kind, State: "UpgradeSecondary", Call: "Modify"})
		c.Obstacle = "a replica breaks"
		keepsPromises(t, c)
	}
}

func TestAnUpgradeUnderAnUnknownStatusIsNotTakenForSomeoneElsesWork(t *testing.T) {
	const scenario = `
clusters: [{id: db, engine: aurora-postgresql, version: "15.10"}]
timing: {startLag: 0s}
behaviour: {clustersHidePending: true, upgradingStatus: a-new-status, eventsMissing: %t}
request: {database: db, targetVersion: "15.12", snapshot: false}`
	killed := Fault{Kind: KillAfter, State: "UpgradePrimary", Call: "Modify"}
	keepsPromises(t, handWritten(t, fmt.Sprintf(scenario, true), killed, Fault{Kind: Abort, State: "WaitForRDS"}))
	keepsPromises(t, handWritten(t, fmt.Sprintf(scenario, false), killed, Fault{Kind: Cancel, State: "PollStatus", Call: "store"}))
}

func TestADoubledInvocationWatchesAnUpgradeUnderAnUnknownStatus(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40"}]
timing: {startLag: 0s}
behaviour: {pendingClearsAtStart: true, upgradingStatus: a-new-status, eventsMissing: true}
request: {database: db, targetVersion: "8.0.44", snapshot: false}`,
		Fault{Kind: InvokeTwice, State: "UpgradePrimary"}))
}

func TestAGlobalCallIsNotRepeatedAfterASecondaryHasLoggedItsFailure(t *testing.T) {
	c := handWritten(t, `
globalClusters: [{id: db, engine: aurora-postgresql, version: "15.10", members: [{id: east}, {id: west, region: us-west-2}]}]
timing: {startLag: 0s}
behaviour: {clustersHidePending: true, upgradingStatus: a-new-status, eventsMissing: true}
request: {database: db, targetVersion: "16.8", allowMajor: true, snapshot: false}`,
		Fault{Kind: InvokeTwice, State: "UpgradePrimary"})
	c.Scenario.Faults.Upgrades = []simulator.UpgradeFault{{Database: "west", Count: 1, Logs: []simulator.LogFile{precheckLog}}}
	keepsPromises(t, c)
}

func TestAWindowThatClosesDoesNotDisownACallThatWasSent(t *testing.T) {
	c := handWritten(t, `
clusters: [{id: db, engine: aurora-postgresql, version: "15.10"}]
behaviour: {clustersHidePending: true, eventsMissing: true}
request: {database: db, targetVersion: "15.12", window: "10:00-13:00 UTC", snapshot: false}`,
		Fault{Kind: InvokeAgain, State: "UpgradePrimary"})
	c.Scenario.Date = epoch.Add(4*time.Hour - 10*time.Second)
	c.Scenario.Faults.Upgrades = []simulator.UpgradeFault{{Count: 1, Hidden: true, Logs: []simulator.LogFile{precheckLog}}}
	keepsPromises(t, c)
}

func TestAGateThatClosesDoesNotDisownACallThatRDSHasYetToShow(t *testing.T) {
	const scenario = `
clusters: [{id: db, engine: aurora-postgresql, version: "15.10"}]
alarms: [{name: errors}]
timing: {startLag: 6m}
behaviour: {clustersHidePending: true}
happenings: [{onCall: ModifyDBCluster, after: 1s, alarm: errors}]
request: {database: db, targetVersion: "15.12", alarms: [errors], snapshot: false}`
	for _, kind := range []FaultKind{LostReply, KillAfter, InvokeAgain, InvokeTwice} {
		c := handWritten(t, scenario, Fault{Kind: kind, State: "UpgradePrimary", Call: "Modify"})
		c.Obstacle = "the alarm stays raised"
		keepsPromises(t, c)
	}
}

func TestAFunctionThatAlwaysDiesAtItsCallIsGivenUpOn(t *testing.T) {
	r := play(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40"}]
request: {database: db, targetVersion: "8.0.44", startWithin: 10m, snapshot: false}`,
		Fault{Kind: KillBefore, State: "UpgradePrimary", Call: "Modify", Count: 100}))
	if e := r.Executions[0]; e.Outcome().Succeeded() || len(e.Struck) > 12 {
		t.Errorf("it ended %s after %d deaths", e.Outcome(), len(e.Struck))
	}
}

func TestPatienceStartsAnewAfterAnUpgradeWhoseReplyWasLost(t *testing.T) {
	r := play(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", replicas: [{id: near}]}]
timing: {minor: 3h}
happenings: [{after: 2h50m, database: db, status: backing-up, for: 30m}]
request: {database: db, targetVersion: "8.0.44", snapshot: false}`,
		Fault{Kind: LostReply, State: "UpgradeSecondary", Call: "Modify"}))
	if e := r.Executions[0]; !e.met(LostReply) || e.Outcome() != api.Upgraded {
		t.Errorf("it met %q and ended %s: %s", e.Struck, e.Outcome(), e.summary())
	}
}

func TestAnAutomaticMinorIsNotTheRollbackOfACallThatNeverArrived(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40"}]
happenings: [{after: 17s, database: db, autoMinor: "8.0.44"}]
request: {database: db, targetVersion: "8.4.7", allowMajor: true, snapshot: false}`,
		Fault{Kind: KillBefore, State: "UpgradePrimary", Call: "Modify"}))
}

func TestTwoInvocationsDoNotShareOutTheSecondaries(t *testing.T) {
	c := handWritten(t, `
globalClusters: [{id: db, engine: aurora-postgresql, version: "15.10",
  members: [{id: east}, {id: empty, region: us-west-2, headless: true}, {id: europe, region: eu-west-1}]}]
request: {database: db, targetVersion: "15.12", snapshot: false}`,
		Fault{Kind: InvokeTwice, State: "UpgradeSecondary"})
	c.Obstacle = "a secondary has no instance"
	keepsPromises(t, c)
}
