package main

import "slices"

// A copy and a green get parameter groups of stepup's own, in which production's work is switched off.
var (
	editParameters = []grant{
		{actions: actions("rds", "DescribeDBClusterParameterGroups", "DescribeDBClusterParameters", "DescribeDBParameterGroups", "DescribeDBParameters"), on: anything},
		onRDS("ModifyDBClusterParameterGroup", "cluster-pg:stepup-*"), onRDS("ModifyDBParameterGroup", "pg:stepup-*"),
		onRDS("AddTagsToResource", "cluster-pg:stepup-*", "pg:stepup-*"),
	}
	isolateCopies = slices.Concat(editParameters, []grant{onRDS("CreateDBClusterParameterGroup", "cluster-pg:stepup-*"), onRDS("CreateDBParameterGroup", "pg:stepup-*")})
	resumeJobs    = slices.Concat(editParameters, []grant{onRDS("ListTagsForResource", "cluster-pg:stepup-*", "pg:stepup-*")})
)
