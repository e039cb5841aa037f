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

	// A rename is a Modify call. Old blue has kept its opt-in tag.
	swapNames = []grant{
		ifManaged("ModifyDBCluster", "cluster:*"), ifManaged("ModifyDBInstance", "db:*"), ifManaged("CreateTenantDatabase", "db:*"),
		{actions("rds", "AddTagsToResource"), inRDS("cluster:*", "db:*"), conditions{
			"StringEquals":              managed["StringEquals"],
			"ForAllValues:StringEquals": {"aws:TagKeys": {api.SetAsideTag}},
		}},
	}
	// openOldBlue gives an instance a copy of its group that lifts read-only.
	openOldBlue = []grant{
		forgetDeployments, onRDS("ModifyDBInstance", "pg:*"), ifManaged("RebootDBInstance", "db:*"),
		{actions: actions("rds", "DescribeDBParameterGroups", "DescribeDBParameters"), on: anything},
		{actions: actions("rds", "CreateDBParameterGroup", "ModifyDBParameterGroup", "AddTagsToResource"), on: inRDS("pg:stepup-*")},
	}

	// watchWayBacks is the sweep's part. It may also have to finish what a run that died had begun.
	watchWayBacks = slices.Concat(keepWayBacks, announce, []grant{listItems("way-back"), readDatabase, readEvents, forgetDeployments})
)

func wayBackFunction() function {
	return function{name: reverter, sendsSQL: true,
		grants: slices.Concat(checkpoint, keepWayBacks, swapNames, openOldBlue, []grant{heedCancel, readDatabase, readAlarms, readEvents})}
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
