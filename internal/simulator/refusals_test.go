package simulator_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
)

const (
	combination = "InvalidParameterCombination"
	badValue    = "InvalidParameterValue"
)

func TestClusterRefusals(t *testing.T) {
	for _, c := range []struct{ name, settings, to, code, text string }{
		{"downgrade", "", "12.8", combination, "Cannot upgrade aurora-postgresql from 12.9 to 12.8"},
		{"deprecated target", "", "15.4", combination, "Cannot upgrade"},
		{"unknown version", "", "15.55", combination, "Cannot find version 15.55 for aurora-postgresql"},
		{"custom cluster group", "parameterGroup: mine", "16.8", combination, "DB cluster parameter group mine is custom"},
		{"custom instance group", "instanceParameterGroup: mine", "16.8", combination, "DB instance parameter group mine is custom"},
		{"old class", "class: db.r4.large", "16.8", combination, "DBInstanceClass=db.r4.large"},
		{"busy", "status: backing-up", "12.22", "InvalidDBClusterStateFault", "with status backing-up"},
		{"no writer", "noWriter: true", "12.22", "InvalidDBClusterStateFault", "without a healthy primary"},
		{"pending class", "instances: [{pending: {class: db.r5.xlarge}}]", "12.22", "InvalidDBInstanceState", "pending orderable config"},
		{"serverless v1", "serverlessV1: true", "12.22", badValue, "engine mode serverless"},
		{"replica cluster", "replicas: [{id: far, region: us-west-2}]", "12.22", "InvalidDBClusterStateFault", "far isn't patched yet"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, "clusters: [{id: app, engine: aurora-postgresql, version: '12.9', "+c.settings+"}]")
			w.refused(w.upgradeCluster("app", c.to), c.code, c.text)
			equal(t, len(w.sim.Upgrades()), 0)
		})
	}
}

func TestMisshapenCalls(t *testing.T) {
	w := newWorld(t, oneCluster)
	modify := func(in rds.ModifyDBClusterInput) error {
		in.DBClusterIdentifier = new("app")
		return errOf(w.ModifyDBCluster(t.Context(), &in))
	}
	w.refused(modify(rds.ModifyDBClusterInput{EngineVersion: new("16.8")}), combination, "AllowMajorVersionUpgrade flag")
	w.refused(modify(rds.ModifyDBClusterInput{EngineVersion: new("15.12"), DBInstanceParameterGroupName: new("default.aurora-postgresql15")}),
		combination, "only be specified for a major")
	w.refused(modify(rds.ModifyDBClusterInput{DBClusterParameterGroupName: new("default.aurora-postgresql16")}), combination, "cannot be used")
	w.refused(modify(rds.ModifyDBClusterInput{DBClusterParameterGroupName: new("missing")}), "DBClusterParameterGroupNotFound", "")
	w.refused(w.upgradeInstance("app-1", "15.12"), combination, "is a member of a cluster")
	w.refused(w.in(west).upgradeCluster(*w.cluster("app").DBClusterArn, "15.12"), "DBClusterNotFoundFault", "")
	w.refused(errOf(w.RebootDBCluster(t.Context(), &rds.RebootDBClusterInput{DBClusterIdentifier: new("app")})), combination, "")
	w.refused(errOf(w.DescribeDBProxies(t.Context(), &rds.DescribeDBProxiesInput{})), "InvalidAction", "")
}

func TestInstanceRefusals(t *testing.T) {
	for _, c := range []struct{ name, settings, id, to, code, text string }{
		{"stopped", "status: stopped", "app", "15.12", "InvalidDBInstanceState", "You can't modify a stopped"},
		{"full", "status: storage-full", "app", "15.12", "InvalidDBInstanceState", "not in available state"},
		{"bare major", "", "app", "16", combination, "from 15.10 to 16.3"},
		{"replica behind", "replicas: [{id: r}]", "app", "15.12", "DBUpgradeDependencyFailure", "need to be upgraded: r"},
		{"major on a replica", "replicas: [{id: r}]", "r", "16.8", badValue, "not supported for Postgres Read Replica"},
		{"cascade", "replicas: [{id: r, replicas: [{id: leaf}]}]", "app", "16.8", combination, "cascading"},
		{"zero-ETL", "integrations: [lake]", "app", "16.8", combination, "lake"},
		{"missing", "", "nope", "15.12", "DBInstanceNotFound", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, "instances: [{id: app, engine: postgres, version: '15.10', "+c.settings+"}]")
			w.refused(w.upgradeInstance(c.id, c.to), c.code, c.text)
		})
	}
}
