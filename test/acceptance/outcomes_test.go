package acceptance

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestOutcome(t *testing.T) {
	tell(t, map[string]story{
		"unchanged comes before planned": {account: aurora, request: to("15.10", dryRun), outcome: api.Unchanged},
		"planned":                        {account: tunedGlobal, request: to("16.8", major, dryRun), outcome: api.Planned},
		"a dry run with a blocker":       {account: aurora, request: to("16.8", dryRun), outcome: api.Refused, then: wroteNothing},
		"upgraded after a snapshot": {
			account: postgres, request: to("15.12"), sent: list("ModifyDBInstance app 15.12"),
			then: func(t *testing.T, r execution) {
				snapshot := r.ownSnapshots()[0]
				equal(t, list(snapshot.Version, snapshot.Status, snapshot.ID), list("15.10", "available", r.Created[0].Name))
			},
		},
		"upgraded without a snapshot": {
			account: postgres, request: to("15.12", "snapshot: false"), sent: list("ModifyDBInstance app 15.12"),
			then: func(t *testing.T, r execution) { equal(t, r.writes(), list("ModifyDBInstance us-east-1")) },
		},
		"unfinished when a secondary fails, whose sibling is watched to its end": {
			account: global + "faults: {upgrades: [{database: eu, reason: 'Upgrade prechecks failed.'}]}", request: to("15.12"),
			outcome: api.Unfinished, findings: list("warning failover-unavailable"),
			sent: list("ModifyDBCluster eu 15.12", "ModifyDBCluster west 15.12"),
			then: func(t *testing.T, r execution) { equal(t, r.truth("west-1").Version, "15.12") },
		},
		"unfinished when the primary is refused after its replica": {
			account: instance("replicas: [{id: copy}]") + "faults: {calls: [{kind: refuse, action: ModifyDBInstance, resource: app}]}", request: to("15.12"),
			outcome: api.Unfinished, findings: list("blocker rds-refused"),
			sent: list("ModifyDBInstance copy 15.12", "ModifyDBInstance app 15.12 InvalidParameterCombination"),
		},
		"unfinished when a later hop fails": {
			account: "instances: [{id: app, engine: mysql, version: '5.7.44'}]\nfaults: {upgrades: [{target: '8.4.7'}]}", request: to("8.4.7", major),
			outcome: api.Unfinished, sent: list("ModifyDBInstance app 8.0.46", "ModifyDBInstance app 8.4.7"),
			then: func(t *testing.T, r execution) { contains(t, r.Summary, "app is on 8.0.46") },
		},
		"unfinished when a failure leaves the database broken": {
			account: postgres + "faults: {upgrades: [{status: incompatible-parameters}]}", request: to("15.12"),
			outcome: api.Unfinished, findings: list("blocker member-unavailable"), sent: list("ModifyDBInstance app 15.12"),
		},
		"failed when rolled back without a word": {
			account: aurora + "faults: {upgrades: [{}]}", request: to("15.12"),
			outcome: api.Failed, findings: list("warning no-upgrade-log"), sent: list("ModifyDBCluster app 15.12"),
		},
		"failed when a global major is rolled back": {
			account: global + "faults: {upgrades: [{database: eu, reason: 'Upgrade prechecks failed.'}]}", request: to("16.8", major),
			outcome: api.Failed, sent: list("ModifyGlobalCluster app 16.8"),
		},
		"refused by RDS, listing what was created": {
			account: tunedAurora + "faults: {calls: [{kind: refuse, action: ModifyDBCluster}]}", request: to("16.8", major),
			outcome: api.Refused, findings: list("blocker rds-refused"), sent: list("ModifyDBCluster app 16.8 InvalidParameterCombination"),
			then: func(t *testing.T, r execution) {
				equal(t, len(r.Created), 4)
				for _, created := range r.Created {
					contains(t, created.Remove, "aws rds delete-", created.Name)
				}
			},
		},
		"refused for a network that will not mend itself": {
			account: postgres + "faults: {calls: [{kind: refuse, action: ModifyDBInstance, code: InvalidVPCNetworkStateFault}]}", request: to("15.12"),
			outcome: api.Refused, sent: list("ModifyDBInstance app 15.12 InvalidVPCNetworkStateFault"),
		},
		"refused when the wait expires": {
			account: cluster("status: backing-up"), request: to("15.12", "startWithin: 20m"),
			outcome: api.Refused, findings: list("blocker database-busy"), then: lasting(20*time.Minute, 21*time.Minute),
		},
		"refused when the snapshot fails": {
			account: aurora + "behaviour: {snapshotsFail: true}", request: to("15.12"), outcome: api.Refused, findings: list("blocker snapshot-failed"),
		},
		"refused for want of a permission": {
			account: aurora + "faults: {calls: [{kind: access-denied, action: ModifyDBCluster}]}", request: to("15.12"),
			outcome: api.Refused, findings: list("blocker access-denied rds:ModifyDBCluster"), sent: list("ModifyDBCluster app 15.12 AccessDenied"),
		},
	})
}

func TestAnAbortedRunIsJudgedByWhatItChanged(t *testing.T) {
	t.Parallel()
	open(t, parse(t, aurora)).runUntil(to("15.12"), entering("WaitToPrepare")).want(api.Cancelled)
	open(t, parse(t, aurora)).runUntil(to("15.12"), entering("PollStatus")).want(api.Unfinished)
}

func TestMalformedInputIsRefused(t *testing.T) {
	t.Parallel()
	for input, hint := range map[string]string{
		``: "database", `{}`: "targetVersion", `null`: "", `true`: "", `15.5`: "", `"app"`: "", `[]`: "",
		`[{"database": "app", "targetVersion": "15.12"}]`:                      "",
		`{"database": "app", "targetVersion": 15.10}`:                          "targetVersion",
		`{"database": "app", "targetVersoin": "15.12"}`:                        "targetVersion",
		`{"database": "", "targetVersion": "15.12"}`:                           "database",
		`{"database": {"id": "app"}, "targetVersion": "15.12"}`:                "database",
		`{"database": "app", "targetVersion": null}`:                           "targetVersion",
		`{"database": "app", "targetVersion": "newest"}`:                       "latest-minor",
		`{"database": "app", "targetVersion": "16", "allowMajor": "yes"}`:      "allowMajor",
		`{"database": "app", "targetVersion": "15.12", "startWithin": 60}`:     "startWithin",
		`{"database": "app", "targetVersion": "15.12", "startWithin": "-1h"}`:  "startWithin",
		`{"database": "app", "targetVersion": "15.12", "secondaries": "all"}`:  "one-at-a-time",
		`{"database": "app", "targetVersion": "15.12", "planId": "t1"}`:        "planId",
		`{"database": "app", "targetVersion": "15.12", "region": "Ireland"}`:   "region",
		`{"next": "primary", "request": {"database": "app"}, "crash": "none"}`: "next",
	} {
		t.Run(input, func(t *testing.T) {
			r := open(t, parse(t, aurora)).run([]byte(input)).want(api.Refused, "blocker invalid-request "+hint)
			equal(t, len(r.calls), 0)
		})
	}
}
