package main

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
)

// RDS carries a deployment out by other calls in the caller's name, on resources that it names
// itself, so AWS's guide rules out partial names. Green is known by its tag instead. No role may
// write that tag on a database, or delete one, except through RDS.
var (
	ourGreen = conditions{"StringEquals": {"aws:ResourceTag/" + api.GreenTag: {"true"}}}
	viaRDS   = conditions{"Bool": {"aws:ViaAWSService": {"true"}}}

	anyDatabase   = inRDS("global-cluster:*", "cluster:*", "db:*")
	anyGreenPart  = slices.Concat(anyDatabase, inRDS("cluster-endpoint:*"))
	switchMembers = actions("rds", "ModifyDBCluster", "ModifyDBInstance", "ModifyGlobalCluster", "PromoteReadReplica", "PromoteReadReplicaDBCluster")

	deployments = []grant{
		{actions("rds", "CreateBlueGreenDeployment"), anyDatabase, managed},
		onRDS("CreateBlueGreenDeployment", "deployment:*", "cluster-pg:*", "pg:*"),
		{actions("rds", "AddTagsToResource"), inRDS("deployment:*"), onlyTags("stepup:database", "stepup:target", api.GreenTag)},
		{actions("rds", "SwitchoverBlueGreenDeployment", "DeleteBlueGreenDeployment"), inRDS("deployment:*"), ourGreen},

		// What does not exist yet has no tag to go by.
		{
			actions: actions("rds", "CreateDBCluster", "CreateDBInstance", "CreateDBInstanceReadReplica", "CreateDBClusterEndpoint", "CreateGlobalCluster"),
			on:      slices.Concat(anyGreenPart, inRDS("cluster-pg:*", "pg:*", "og:*", "subgrp:*")),
		},
		{actions("rds", "AddTagsToResource"), anyGreenPart, viaRDS},
		{actions("rds", "AddTagsToResource"), anyGreenPart, conditions{"Null": {"aws:TagKeys": {"true"}}}}, // a check that names no tag

		// AWS does not say whether these calls count as its own, nor which tags green has meanwhile. Either will do.
		{switchMembers, anyDatabase, managed},
		{switchMembers, anyDatabase, viaRDS},

		// Deleting takes both, since a green that has become production may keep its tag.
		{actions("rds", "DeleteDBCluster", "DeleteDBInstance", "DeleteGlobalCluster", "RemoveFromGlobalCluster"), anyDatabase,
			conditions{"Bool": viaRDS["Bool"], "StringEquals": ourGreen["StringEquals"]}},
		{actions("rds", "DeleteDBClusterEndpoint"), inRDS("cluster-endpoint:*"), viaRDS},
	}
)

// onGreen repeats, for our own green, what the grants allow on databases that have opted in. It
// leaves out what makes or tags things.
func onGreen(grants []grant) []grant {
	var repeated []grant
	for _, g := range grants {
		allowed := slices.DeleteFunc(slices.Clone(g.actions), func(action string) bool { return !greenActions.MatchString(action) })
		if len(allowed) > 0 && reflect.DeepEqual(g.when, managed) {
			repeated = append(repeated, grant{allowed, g.on, ourGreen})
		}
	}
	return repeated
}

var greenActions = regexp.MustCompile(`^rds:(Modify|Promote|Reboot|Describe|Download)`)
