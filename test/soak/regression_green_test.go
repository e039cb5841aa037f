package soak

import (
	"slices"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

// These are the bugs of blue/green upgrades.

func TestAGreenFromBeforeAFailoverIsReplaced(t *testing.T) {
	const scenario = `
globalClusters:
  - id: db
    engine: aurora-postgresql
    version: "15.10"
    members: [{id: east, parameterGroup: logical}, {id: west, region: us-west-2, parameterGroup: logical}]
clusterParameterGroups: [{name: logical, parameters: {rds.logical_replication: "1"}}]
happenings: [{onCall: CreateBlueGreenDeployment, after: 1m, database: west, failover: true}]
request: {database: db, targetVersion: "15.12", strategy: blue-green, snapshot: false}`
	keepsPromises(t, handWritten(t, scenario))
	keepsPromises(t, handWritten(t, scenario, Fault{Kind: Vanish, State: "WaitForGreen"}))
}

func TestAGreenOfAnOlderBlueIsReplaced(t *testing.T) {
	c := handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", optionGroup: audit}]
optionGroups: [{name: audit, options: [{name: MARIADB_AUDIT_PLUGIN}]}]
happenings: [{after: 1h, database: db, autoMinor: "8.0.44"}]
request: {database: db, targetVersion: "8.4.7", allowMajor: true, strategy: blue-green, snapshot: false}`,
		Fault{Kind: Vanish, State: "WaitForGreen"})
	keepsPromises(t, c)
}

func TestAGreenThatWasOnlyKeptWaitingHasNotFailed(t *testing.T) {
	keepsPromises(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "5.7.44"}]
request: {database: db, targetVersion: "8.4.7", allowMajor: true, strategy: blue-green, snapshot: false}`,
		Fault{Kind: Throttle, State: "UpgradePrimary", Call: "Modify", Count: 20}))
}

func TestNoGreenIsBuiltForABlueThatHasGotThereByItself(t *testing.T) {
	c := handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", upgrading: {to: "8.0.44", startsIn: 30s}}]
timing: {snapshot: 3s, minor: 30s}
request: {database: db, targetVersion: "8.0.44", strategy: blue-green}`)
	keepsPromises(t, c)
	if slices.ContainsFunc(play(t, c).Writes, func(w Write) bool { return w.accepted() && w.forTrial() }) {
		t.Error("a green was built")
	}
}

func TestThePlanWarnsOfEventsOnGreensReplicas(t *testing.T) {
	for value, warned := range map[string]bool{"ON": true, "OFF": false} {
		r := play(t, handWritten(t, `
instances: [{id: db, engine: mysql, version: "8.0.40", replicas: [{id: near, parameterGroup: own}]}]
parameterGroups: [{name: own, parameters: {event_scheduler: "`+value+`"}}]
request: {database: db, targetVersion: "8.0.44", strategy: blue-green, snapshot: false}`))
		findings := r.Executions[0].Result.Findings
		if got := slices.ContainsFunc(findings, func(f api.Finding) bool {
			return f.Code == api.GreenJobsPaused && f.Severity == api.Warning && slices.Contains(f.Objects, "near")
		}); got != warned {
			t.Errorf("with event_scheduler %s on the replica, the findings are %+v", value, findings)
		}
	}
}
