package simulator_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

func TestCloneHasTheDataAndNoneOfTheSettings(t *testing.T) {
	w, ctx := newWorld(t, `
clusters: [{id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: own, access: {securityGroups: [sg-app], kmsKey: key}}]
faults: {upgrades: [{database: app}]}`), t.Context()
	must(w.RestoreDBClusterToPointInTime(ctx, &rds.RestoreDBClusterToPointInTimeInput{
		SourceDBClusterIdentifier: new("app"), DBClusterIdentifier: new("copy"), RestoreType: new("copy-on-write"), UseLatestRestorableTime: new(true),
	}))
	writer := &rds.CreateDBInstanceInput{
		DBClusterIdentifier: new("copy"), DBInstanceIdentifier: new("copy-1"), Engine: new("aurora-postgresql"), DBInstanceClass: new("db.r5.large"),
	}
	w.refused(errOf(w.CreateDBInstance(ctx, writer)), "InvalidDBClusterStateFault", "creating")
	w.wait(5 * time.Minute)
	c := w.cluster("copy")
	equal(t, []any{len(c.DBClusterMembers), *c.DBClusterParameterGroup, *c.VpcSecurityGroups[0].VpcSecurityGroupId, *c.KmsKeyId},
		[]any{0, "default.aurora-postgresql15", "sg-default", "key"})
	equal(t, *must(w.CreateDBInstance(ctx, writer)).DBInstance.PubliclyAccessible, true)
	w.wait(5 * time.Minute)
	w.accepted(w.upgradeCluster("copy", "16.8"))
	w.wait(time.Hour)
	w.want("copy", "15.10 available")

	remove := &rds.DeleteDBClusterInput{DBClusterIdentifier: new("copy"), SkipFinalSnapshot: new(true)}
	w.refused(errOf(w.DeleteDBCluster(ctx, remove)), "InvalidDBClusterStateFault", "still contains")
	must(w.DeleteDBInstance(ctx, &rds.DeleteDBInstanceInput{DBInstanceIdentifier: new("copy-1")}))
	must(w.DeleteDBCluster(ctx, remove))
	w.wait(time.Hour)
	equal(t, []any{len(w.sim.Databases()), w.sim.Deletions()[1].CopyOf, w.sim.Snapshots()[0].CopyOf}, []any{2, "app", "app"})
}

func TestCreateAndDelete(t *testing.T) {
	w, ctx := newWorld(t, ""), t.Context()
	must(w.CreateDBCluster(ctx, &rds.CreateDBClusterInput{
		DBClusterIdentifier: new("app"), Engine: new("aurora-postgresql"), EngineVersion: new("15.10"), MasterUsername: new("me"), ManageMasterUserPassword: new(true),
		ServerlessV2ScalingConfiguration: &types.ServerlessV2ScalingConfiguration{MinCapacity: new(0.5), MaxCapacity: new(2.0)},
	}))
	must(w.CreateDBInstance(ctx, &rds.CreateDBInstanceInput{
		DBClusterIdentifier: new("app"), DBInstanceIdentifier: new("app-1"), Engine: new("aurora-postgresql"), DBInstanceClass: new("db.serverless"),
	}))
	alone := &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: new("alone"), Engine: new("mysql"), EngineVersion: new("8.0.40"), DBInstanceClass: new("db.t3.micro"),
		MasterUsername: new("me"), MasterUserPassword: new("made-up"), AllocatedStorage: new(int32(20)),
	}
	must(w.CreateDBInstance(ctx, alone))
	w.refused(errOf(w.CreateDBInstance(ctx, alone)), "DBInstanceAlreadyExists", "")
	w.wait(5 * time.Minute)
	w.want("app-1", "15.10 available")
	equal(t, *w.cluster("app").MasterUserSecret.SecretStatus, "active")

	remove := &rds.DeleteDBInstanceInput{DBInstanceIdentifier: new("alone")}
	w.refused(errOf(w.DeleteDBInstance(ctx, remove)), "InvalidParameterCombination", "SkipFinalSnapshot")
	remove.FinalDBSnapshotIdentifier = new("last")
	must(w.DeleteDBInstance(ctx, remove))
	w.refused(errOf(w.DeleteDBInstance(ctx, remove)), "InvalidDBInstanceState", "already")
	equal(t, w.sim.Snapshots()[0].ID, "last")
}

func TestBlueGreenFromCreationToSwitchover(t *testing.T) {
	w, ctx := newWorld(t, "instances: [{id: app, engine: mysql, version: '8.0.40', optionGroup: own}]"), t.Context()
	blue := w.instance("app")
	create := &rds.CreateBlueGreenDeploymentInput{BlueGreenDeploymentName: new("app"), Source: blue.DBInstanceArn, TargetEngineVersion: new("8.4.7")}
	w.refused(errOf(w.CreateBlueGreenDeployment(ctx, create)), "InvalidParameterCombination", "default option groups")
	create.TargetEngineVersion = new("8.0.44")
	id := must(w.CreateBlueGreenDeployment(ctx, create)).BlueGreenDeployment.BlueGreenDeploymentIdentifier
	w.refused(errOf(w.CreateBlueGreenDeployment(ctx, create)), "BlueGreenDeploymentAlreadyExistsFault", "'app'")

	w.wait(27 * time.Minute)
	equal(t, w.sim.Deployments()[0].Status, "AVAILABLE")
	w.want(w.instance("app").ReadReplicaDBInstanceIdentifiers[0], "8.0.44 modifying")
	switchover := &rds.SwitchoverBlueGreenDeploymentInput{BlueGreenDeploymentIdentifier: id}
	w.refused(errOf(w.SwitchoverBlueGreenDeployment(ctx, switchover)), "InvalidBlueGreenDeploymentStateFault", "not in available state")
	w.wait(9 * time.Minute)
	must(w.SwitchoverBlueGreenDeployment(ctx, switchover))
	w.wait(2 * time.Minute)
	w.want("app", "8.0.44 available")
	equal(t, w.instance("app-old1").DbiResourceId, blue.DbiResourceId)
	w.refused(errOf(w.DeleteBlueGreenDeployment(ctx, &rds.DeleteBlueGreenDeploymentInput{BlueGreenDeploymentIdentifier: id, DeleteTarget: new(true)})),
		"InvalidBlueGreenDeploymentStateFault", "DeleteTarget")
}
