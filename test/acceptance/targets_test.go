package acceptance

import (
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestTargetVersion(t *testing.T) {
	const (
		auroraMySQL = "clusters: [{id: app, engine: aurora-mysql, version: 8.0.mysql_aurora.3.04.0}]\n"
		oldMySQL    = `catalogue: {versions: [{engine: mysql, version: "5.6.35"}, {engine: mysql, version: "5.7.17"}]}
instances: [{id: app, engine: mysql, version: "5.7.17"}]`
		regional = global + `catalogue:
  versions:
    - {engine: aurora-postgresql, version: "15.17", absentIn: [eu-west-1]}
    - {engine: aurora-postgresql, version: "16.13", deprecatedIn: [us-west-2]}
`
	)
	resolves := func(route ...string) func(*testing.T, execution) {
		return func(t *testing.T, r execution) { equal(t, r.Route, route) }
	}
	tell(t, map[string]story{
		"exact":            {account: aurora, request: to("15.12"), sent: list("ModifyDBCluster app 15.12")},
		"Aurora in full":   {account: auroraMySQL, request: to("8.0.mysql_aurora.3.08.2"), sent: list("ModifyDBCluster app 8.0.mysql_aurora.3.08.2")},
		"Aurora for short": {account: auroraMySQL, request: to("3.08.2"), sent: list("ModifyDBCluster app 8.0.mysql_aurora.3.08.2")},
		"exact, in several hops": {
			account: "instances: [{id: app, engine: mysql, version: '5.7.44'}]", request: to("8.4.7", major),
			sent: list("ModifyDBInstance app 8.0.46", "ModifyDBInstance app 8.4.7"),
			then: func(t *testing.T, r execution) { equal(t, len(r.ownSnapshots()), 1) },
		},
		"the live version":     {account: aurora, request: to("15.10"), outcome: api.Unchanged},
		"the live major":       {account: aurora, request: to("15"), outcome: api.Unchanged},
		"a major of two parts": {account: oldMySQL, request: to("5.7"), outcome: api.Unchanged},
		"a wildcard":           {account: "instances: [{id: app, engine: postgres, version: '9.6.24'}]", request: to("9.6.*"), outcome: api.Unchanged},
		"a higher major is the newest that the fewest hops reach": {
			account: "instances: [{id: app, engine: postgres, version: '14.12'}]", request: to("16", major), sent: list("ModifyDBInstance app 16.3"),
		},
		"a higher major is offered in every region": {account: regional, request: to("16", major, dryRun), outcome: api.Planned, then: resolves("16.11")},
		"latest-minor": {account: aurora, request: to("latest-minor"), sent: list("ModifyDBCluster app 15.17")},
		"latest-minor is offered in every region": {account: regional, request: to("latest-minor", dryRun), outcome: api.Planned, then: resolves("15.15")},
		"latest-minor on the latest": {
			account: "clusters: [{id: app, engine: aurora-postgresql, version: '15.17'}]", request: to("latest-minor"), outcome: api.Unchanged,
		},
		"a version that one region lacks": {account: regional, request: to("15.17"), outcome: api.Refused, findings: list("blocker no-route eu-west-1 15.15")},
		"a deprecated version":            {account: aurora, request: to("16.1", major), outcome: api.Refused, findings: list("blocker no-route deprecated")},
		"a lower minor":                   {account: oldMySQL, request: to("5.7.10"), outcome: api.Unchanged, findings: list("warning already-past-target")},
		"a lower major":                   {account: oldMySQL, request: to("5.6.35"), outcome: api.Refused, findings: list("blocker downgrade"), then: wroteNothing},
		"no such version":                 {account: aurora, request: to("15.55"), outcome: api.Refused, findings: list("blocker unknown-version 15.12 15.17"), then: wroteNothing},
		"another engine's version":        {account: aurora, request: to("8.0.mysql_aurora.3.08.2"), outcome: api.Refused, findings: list("blocker unknown-version")},
		"Aurora's short version on MySQL": {account: mysql(""), request: to("3.08.2"), outcome: api.Refused, findings: list("blocker unknown-version")},
		"a vanished source": {
			account: "clusters: [{id: app, engine: aurora-postgresql, version: '10.14'}]", request: to("15", major),
			outcome: api.Refused, findings: list("blocker source-version-unlisted"),
		},
		"a member past the target is left alone": {
			account: `globalClusters: [{id: app, engine: aurora-postgresql, version: "15.10", members: [{id: east}, {id: eu, region: eu-west-1, version: "15.14"}]}]`,
			request: to("15.12"), findings: list("warning already-past-target eu"), sent: list("ModifyDBCluster east 15.12"),
		},
	})
}

func TestDatabaseName(t *testing.T) {
	const arn = "arn:aws:rds:us-east-1:123456789012:"
	elsewhere := cluster("region: eu-west-1")
	tell(t, map[string]story{
		"in any letter case": {account: aurora, request: to("15.12", "database: APP"), sent: list("ModifyDBCluster app 15.12")},
		"in a region":        {account: elsewhere, request: to("15.12", "region: eu-west-1"), sent: list("ModifyDBCluster app 15.12")},
		"by an ARN of another region": {
			account: elsewhere, request: to("15.12", "database: arn:aws:rds:eu-west-1:123456789012:cluster:app"), sent: list("ModifyDBCluster app 15.12"),
		},
		"by a global ARN":        {account: global, request: to("15.12", dryRun, "database: arn:aws:rds::123456789012:global-cluster:app"), outcome: api.Planned},
		"unknown":                {account: elsewhere, request: to("15.12"), outcome: api.Refused, findings: list("blocker database-not-found us-east-1")},
		"of another account":     {account: aurora, request: to("15.12", "database: arn:aws:rds:us-east-1:999999999999:cluster:app"), outcome: api.Refused, findings: list("blocker database-not-found")},
		"of two kinds":           {account: aurora + postgres, request: to("15.12"), outcome: api.Refused, findings: list("blocker database-ambiguous " + arn + "cluster:app " + arn + "db:app")},
		"of two kinds, by ARN":   {account: aurora + postgres, request: to("15.12", "database: "+arn+"db:app"), sent: list("ModifyDBInstance app 15.12")},
		"of a replica":           {account: instance("replicas: [{id: copy}]"), request: to("15.12", "database: copy"), outcome: api.Refused, findings: list("blocker database-is-member db:app")},
		"of a global's instance": {account: global, request: to("15.12", "database: east-1"), outcome: api.Refused, findings: list("blocker database-is-member global-cluster:app")},
	})
}
