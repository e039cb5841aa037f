package main

import "strings"

// A function is one Lambda of the workflow.
type function struct {
	// name is its folder under functions/.
	name string
	// grants is everything that its role may ask of RDS.
	grants []grant
}

// A grant allows RDS actions on resources, each written as the end of its ARN ("cluster:*") and
// matched in every region of the stack's account, or as "*" for actions that take no resource.
type grant struct {
	actions []string
	on      []string
}

// functions is the whole of stepup's access to RDS. No condition key can limit a Modify call to
// an upgrade, so each function has a role of its own, and most of them cannot modify at all.
var functions = []function{
	{"validate-target-version", []grant{describe}},
	{"prepare", []grant{describe, takeSnapshots, createGroups, tagWhatWeCreate}},
	{"upgrade-secondary", []grant{describe, modifyMembers}},
	{"upgrade-primary", []grant{describe, modifyMembers, modifyGlobal}},
	{"poll-status", []grant{describe, readEvents}},
	{"check-upgrade-logs", []grant{describe, readEvents, readLogs}},
	{"restore-settings", []grant{describe, modifyMembers, reboot}},
	{"report", []grant{describe}},
}

var (
	// Describe calls are not limited to resources, because a call that lists or filters names none.
	describe = grant{
		actions: []string{
			"DescribeGlobalClusters", "DescribeDBClusters", "DescribeDBInstances",
			"DescribeDBEngineVersions", "DescribeOrderableDBInstanceOptions", "DescribePendingMaintenanceActions",
			"DescribeDBClusterSnapshots", "DescribeDBSnapshots",
			"DescribeDBClusterParameterGroups", "DescribeDBClusterParameters", "DescribeEngineDefaultClusterParameters",
			"DescribeDBParameterGroups", "DescribeDBParameters", "DescribeEngineDefaultParameters",
			"DescribeOptionGroups", "DescribeOptionGroupOptions", "ListTagsForResource",
		},
		on: []string{"*"},
	}
	readEvents = grant{
		actions: []string{"DescribeEvents"},
		on:      []string{"*"},
	}
	readLogs = grant{
		actions: []string{"DescribeDBLogFiles", "DownloadDBLogFilePortion"},
		on:      []string{"db:*"},
	}
	takeSnapshots = grant{
		actions: []string{"CreateDBClusterSnapshot", "CreateDBSnapshot"},
		on:      []string{"cluster:*", "db:*", "cluster-snapshot:stepup-*", "snapshot:stepup-*"},
	}
	createGroups = grant{
		actions: []string{
			"CreateDBClusterParameterGroup", "ModifyDBClusterParameterGroup",
			"CreateDBParameterGroup", "ModifyDBParameterGroup",
			"CreateOptionGroup", "ModifyOptionGroup",
		},
		on: []string{"cluster-pg:stepup-*", "pg:stepup-*", "og:stepup-*"},
	}
	// A role that could tag a database could get round any policy that goes by tags.
	tagWhatWeCreate = grant{
		actions: []string{"AddTagsToResource"},
		on:      []string{"cluster-snapshot:stepup-*", "snapshot:stepup-*", "cluster-pg:stepup-*", "pg:stepup-*", "og:stepup-*"},
	}
	// A Modify call is also authorized against each group that it names.
	modifyMembers = grant{
		actions: []string{"ModifyDBCluster", "ModifyDBInstance"},
		on:      []string{"cluster:*", "db:*", "cluster-pg:*", "pg:*", "og:*"},
	}
	modifyGlobal = grant{
		actions: []string{"ModifyGlobalCluster"},
		on:      []string{"global-cluster:*", "cluster:*"},
	}
	reboot = grant{
		actions: []string{"RebootDBInstance"},
		on:      []string{"db:*"},
	}
)

// placeholder is the function's name in the definition: poll-status is ${PollStatus}.
func (f function) placeholder() string {
	var name strings.Builder
	for word := range strings.SplitSeq(f.name, "-") {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}
