package main

import (
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
)

const reverter = "way-back"

var (
	readWayBacks = getItems("way-back")
	keepWayBacks = []grant{readWayBacks, putItems("way-back")}

	// forgetDeployments deletes a completed deployment. Without the actions that delete a database, it can take none along.
	forgetDeployments = grant{actions("rds", "DeleteBlueGreenDeployment"), inRDS("deployment:*"), ourGreen}

	// A rename is a Modify call. Old blue has kept its opt-in tag. Its reboot puts a new group in effect.
	swapNames = []grant{
		ifManaged("ModifyDBCluster", "cluster:*"), ifManaged("ModifyDBInstance", "db:*"), ifManaged("CreateTenantDatabase", "db:*"),
		onRDS("ModifyDBInstance", "pg:*"), ifManaged("RebootDBInstance", "db:*"),
		{actions("rds", "AddTagsToResource"), inRDS("cluster:*", "db:*"), conditions{
			"StringEquals":              managed["StringEquals"],
			"ForAllValues:StringEquals": {"aws:TagKeys": {api.SetAsideTag}},
		}},
	}
	// openOldBlue gives an instance a copy of its group that lifts read-only.
	openOldBlue = []grant{
		forgetDeployments,
		{actions: actions("rds", "DescribeDBParameterGroups", "DescribeDBParameters"), on: anything},
		{actions: actions("rds", "CreateDBParameterGroup", "ModifyDBParameterGroup", "AddTagsToResource"), on: inRDS("pg:stepup-*")},
	}

	// watchWayBacks is the sweep's part. It may also have to finish what a run that died had begun.
	watchWayBacks = slices.Concat(keepWayBacks, announce, []grant{listItems("way-back"), readDatabase, readEvents, forgetDeployments})
)

// A restore goes by its name, which is no database of the user's, until it takes production's.
const (
	restoredCluster  = "cluster:" + api.RestorePrefix + "*"
	restoredInstance = "db:" + api.RestorePrefix + "*"
)

// makeRestores is for a revert after an upgrade in place. The restore gets production's tags, the
// opt-in among them, and is modified and renamed by that.
var makeRestores = []grant{
	onRDS("RestoreDBClusterFromSnapshot", "cluster-snapshot:stepup-*", "cluster-snapshot:preupgrade-*", restoredCluster, "cluster-pg:*", "og:*", "subgrp:*"),
	onRDS("RestoreDBInstanceFromDBSnapshot", "snapshot:stepup-*", "snapshot:rds:preupgrade-*", restoredInstance, "pg:*", "og:*", "subgrp:*"),
	ifManaged("RestoreDBClusterToPointInTime", "cluster:*"), onRDS("RestoreDBClusterToPointInTime", restoredCluster, "cluster-pg:*", "og:*", "subgrp:*"),
	ifManaged("RestoreDBInstanceToPointInTime", "db:*"), onRDS("RestoreDBInstanceToPointInTime", restoredInstance, "pg:*", "og:*", "subgrp:*"),
	onRDS("CreateDBInstance", restoredCluster, restoredInstance, "pg:*", "og:*", "subgrp:*"),
	onRDS("CreateDBInstanceReadReplica", restoredInstance, "pg:*", "og:*", "subgrp:*"),
	onRDS("AddTagsToResource", restoredCluster, restoredInstance),
	onRDS("ModifyDBCluster", "cluster-pg:*"),
}

func (f features) wayBackFunction() function {
	grants := slices.Concat(checkpoint, keepWayBacks, swapNames, []grant{heedCancel, readDatabase, readAlarms})
	if f.BlueGreen {
		grants = slices.Concat(grants, openOldBlue, []grant{readEvents})
	}
	if f.Rehearsal {
		grants = slices.Concat(grants, makeRestores, isolateCopies, f.useKeys())
	}
	return function{name: reverter, sendsSQL: true, grants: grants}
}

// sweepFunction returns the sweep, which has no grants if the features leave it nothing to do.
func (f features) sweepFunction() function {
	sweep := function{name: sweeper, async: true}
	if f.Rehearsal {
		sweep.grants = slices.Clone(removeCopies)
	}
	if f.BlueGreen && f.SQL != nil {
		sweep.grants, sweep.sendsSQL = append(sweep.grants, watchWayBacks...), true
	}
	if sweep.grants != nil {
		sweep.grants = append(sweep.grants, getItems("lock"), describeExecutions)
	}
	return sweep
}
