package main

import (
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/notify"
	"github.com/stepup-rds/stepup/internal/database"
)

// managed is the opt-in. It goes on databases only: a call is also authorized against each group
// and snapshot that it names, and those have no such tag.
var managed = conditions{"StringEquals": {"aws:ResourceTag/" + api.ManagedTag: {"true"}}}

// Reading. Describe calls are not limited to resources, because one that lists or filters names none.
var (
	// Deployments are read to tell someone's green from a replica.
	readDatabase = grant{actions: actions("rds", "DescribeGlobalClusters", "DescribeDBClusters", "DescribeDBInstances", "DescribeBlueGreenDeployments"), on: anything}
	survey       = grant{
		actions: actions("rds",
			"DescribeDBEngineVersions", "DescribeDBMajorEngineVersions", "DescribeOrderableDBInstanceOptions",
			"DescribeAccountAttributes", "DescribePendingMaintenanceActions", "DescribeIntegrations",
			"DescribeEngineDefaultClusterParameters", "DescribeEngineDefaultParameters", "ListTagsForResource",
		),
		on: anything,
	}
	readMetrics = grant{actions: actions("cloudwatch", "GetMetricStatistics"), on: anything}
	readGroups  = grant{
		actions: actions("rds",
			"DescribeDBClusterParameterGroups", "DescribeDBClusterParameters", "DescribeDBParameterGroups", "DescribeDBParameters",
			"DescribeOptionGroups", "DescribeOptionGroupOptions",
		),
		on: anything,
	}
	readSnapshots = grant{actions: actions("rds", "DescribeDBClusterSnapshots", "DescribeDBSnapshots"), on: anything}
	readEvents    = grant{actions: actions("rds", "DescribeEvents"), on: anything}
	listLogs      = ifManaged("DescribeDBLogFiles", "db:*")
	readLogs      = ifManaged("DownloadDBLogFilePortion", "db:*")
	readAttempts  = []grant{readEvents, listLogs, readLogs}
	// CloudWatch leaves composite alarms out unless the resource is "*".
	readAlarms = grant{actions: actions("cloudwatch", "DescribeAlarms"), on: anything}
)

// Changing RDS. Nothing here deletes, and nothing can put the opt-in tag on a database. What
// stepup creates is named stepup-*, and needs no opt-in.
var (
	takeSnapshots = []grant{
		ifManaged("CreateDBClusterSnapshot", "cluster:*"), onRDS("CreateDBClusterSnapshot", "cluster-snapshot:stepup-*"),
		ifManaged("CreateDBSnapshot", "db:*"), onRDS("CreateDBSnapshot", "snapshot:stepup-*"),
		tagSnapshots,
	}
	createGroups = []grant{
		{actions: actions("rds", "CreateDBClusterParameterGroup", "ModifyDBClusterParameterGroup"), on: inRDS("cluster-pg:stepup-*")},
		{actions: actions("rds", "CreateDBParameterGroup", "ModifyDBParameterGroup"), on: inRDS("pg:stepup-*")},
		{actions: actions("rds", "CreateOptionGroup", "ModifyOptionGroup"), on: inRDS("og:stepup-*")},
		tagGroups,
	}
	tagSnapshots = onRDS("AddTagsToResource", "cluster-snapshot:stepup-*", "snapshot:stepup-*")
	tagGroups    = onRDS("AddTagsToResource", "cluster-pg:stepup-*", "pg:stepup-*", "og:stepup-*")

	modifyMembers = []grant{
		ifManaged("ModifyDBCluster", "cluster:*"), onRDS("ModifyDBCluster", "cluster-pg:*"),
		ifManaged("ModifyDBInstance", "db:*"), onRDS("ModifyDBInstance", "pg:*", "og:*"),
		ifAutoScaled("ModifyDBInstance"),
		// IAM's reference lists these two as dependent actions of ModifyDBInstance.
		ifManaged("CreateTenantDatabase", "db:*"),
		{actions("rds", "AddTagsToResource"), inRDS("db:*"), conditions{
			"StringEquals":              managed["StringEquals"],
			"ForAllValues:StringEquals": {"aws:TagKeys": {"stepup:target"}},
		}},
	}
	// A cluster's major also names the parameter group of its instances.
	upgradeMembers = slices.Concat(modifyMembers, []grant{onRDS("ModifyDBCluster", "pg:*")})
	modifyGlobal   = ifManaged("ModifyGlobalCluster", "global-cluster:*", "cluster:*")
	reboot         = []grant{ifManaged("RebootDBCluster", "cluster:*"), ifManaged("RebootDBInstance", "db:*"), ifAutoScaled("RebootDBInstance")}
)

// The stack's own parts.
var (
	startUpgrades        = grant{actions: actions("states", "StartExecution"), on: own("states", "stateMachine:"+machineName)}
	describeExecutions   = grant{actions: actions("states", "DescribeExecution"), on: own("states", "execution:"+machineName+":*")}
	readExecutionHistory = grant{actions: actions("states", "GetExecutionHistory"), on: describeExecutions.on}
	// The action takes no resource. What limits it is that the caller needs the task's token.
	answerApprovals = grant{actions: actions("states", "SendTaskSuccess"), on: anything}
	// Failing the task ends the wait, and cannot approve.
	withdrawApprovals = grant{actions: actions("states", "SendTaskFailure"), on: anything}

	announce = []grant{
		{actions: actions("sns", "Publish"), on: own("sns", topicName)},
		{actions("events", "PutEvents"), own("events", "event-bus/default"), conditions{"StringEquals": {"events:source": {notify.Source}}}},
	}
	// Every step renews the lock, asking after a rival holder, and records the state.
	checkpoint = []grant{getItems("lock", "run"), putItems("lock", "run"), describeExecutions}
	// Every ending frees the lock, searching for it after a crash, and keeps and tells the result.
	conclude   = slices.Concat([]grant{readDatabase, getItems("lock"), listItems("lock"), putItems("lock", "run", "history")}, announce)
	heedCancel = getItems("cancel")
	claimCalls = []grant{getItems("claims"), putItems("claims")}
)

func onRDS(action string, resources ...string) grant {
	return grant{actions: actions("rds", action), on: inRDS(resources...)}
}

func ifManaged(action string, databases ...string) grant {
	return grant{actions("rds", action), inRDS(databases...), managed}
}

// ifAutoScaled is for the readers that Aurora Auto Scaling adds, which cannot have opted in. IAM
// cannot go by their cluster's tag, so it is the plan that holds them to it.
func ifAutoScaled(action string) grant {
	return grant{actions("rds", action), inRDS("db:" + database.AutoScalingPrefix + "*"),
		conditions{"StringLike": {"aws:ResourceTag/" + database.AutoScalingTag: {"cluster:*"}}}}
}

func getItems(kinds ...string) grant  { return onItems("GetItem", kinds) }
func putItems(kinds ...string) grant  { return onItems("PutItem", kinds) }
func listItems(kinds ...string) grant { return onItems("Query", kinds) }

// onItems confines an action to some kinds of item, each of which is a partition of the table.
func onItems(action string, kinds []string) grant {
	return grant{actions("dynamodb", action), own("dynamodb", "table/"+tableName), conditions{"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": kinds}}}
}
