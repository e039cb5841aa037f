package simulator

import "strings"

// A handler returns the contents of an action's Result element.
type handler func(*RDS, *request) (any, error)

var actions = map[string]handler{
	"DescribeGlobalClusters": (*RDS).describeGlobalClusters,
	"DescribeDBClusters":     (*RDS).describeClusters,
	"DescribeDBInstances":    (*RDS).describeInstances,
	"ModifyGlobalCluster":    (*RDS).modifyGlobalCluster,
	"ModifyDBCluster":        (*RDS).modifyCluster,
	"ModifyDBInstance":       (*RDS).modifyInstance,
	"RebootDBCluster":        (*RDS).rebootCluster,
	"RebootDBInstance":       (*RDS).rebootInstance,

	"CreateDBCluster":                 (*RDS).createCluster,
	"CreateDBInstance":                (*RDS).createInstance,
	"CreateDBInstanceReadReplica":     (*RDS).createReplica,
	"RestoreDBClusterToPointInTime":   (*RDS).restoreCluster,
	"RestoreDBClusterFromSnapshot":    (*RDS).restoreClusterFromSnapshot,
	"RestoreDBInstanceToPointInTime":  (*RDS).restoreInstance,
	"RestoreDBInstanceFromDBSnapshot": (*RDS).restoreInstanceFromSnapshot,
	"DeleteDBCluster":                 (*RDS).deleteCluster,
	"DeleteDBInstance":                (*RDS).deleteInstance,

	createDeploymentAction:          (*RDS).createDeployment,
	"DescribeBlueGreenDeployments":  (*RDS).describeDeployments,
	"SwitchoverBlueGreenDeployment": (*RDS).switchOver,
	"DeleteBlueGreenDeployment":     (*RDS).deleteDeployment,

	"DescribeDBEngineVersions":           (*RDS).describeEngineVersions,
	"DescribeDBMajorEngineVersions":      (*RDS).describeMajorVersions,
	"DescribeOrderableDBInstanceOptions": (*RDS).describeOrderableOptions,

	"CreateDBClusterSnapshot":    (*RDS).createClusterSnapshot,
	"CreateDBSnapshot":           (*RDS).createInstanceSnapshot,
	"DescribeDBClusterSnapshots": (*RDS).describeClusterSnapshots,
	"DescribeDBSnapshots":        (*RDS).describeInstanceSnapshots,
	"DeleteDBClusterSnapshot":    forKind(KindCluster, (*RDS).deleteSnapshot),
	"DeleteDBSnapshot":           forKind(KindInstance, (*RDS).deleteSnapshot),

	"DescribeEvents":           (*RDS).describeEvents,
	"DescribeDBLogFiles":       (*RDS).describeLogFiles,
	"DownloadDBLogFilePortion": (*RDS).downloadLogPortion,

	"CreateDBParameterGroup":                 forKind(KindParameterGroup, (*RDS).createParameterGroup),
	"CreateDBClusterParameterGroup":          forKind(KindClusterParameterGroup, (*RDS).createParameterGroup),
	"DeleteDBParameterGroup":                 forKind(KindParameterGroup, (*RDS).deleteGroup),
	"DeleteDBClusterParameterGroup":          forKind(KindClusterParameterGroup, (*RDS).deleteGroup),
	"DescribeDBParameterGroups":              forKind(KindParameterGroup, (*RDS).describeParameterGroups),
	"DescribeDBClusterParameterGroups":       forKind(KindClusterParameterGroup, (*RDS).describeParameterGroups),
	"ModifyDBParameterGroup":                 forKind(KindParameterGroup, (*RDS).modifyParameterGroup),
	"ModifyDBClusterParameterGroup":          forKind(KindClusterParameterGroup, (*RDS).modifyParameterGroup),
	"DescribeDBParameters":                   forKind(KindParameterGroup, (*RDS).describeParameters),
	"DescribeDBClusterParameters":            forKind(KindClusterParameterGroup, (*RDS).describeParameters),
	"DescribeEngineDefaultParameters":        forKind(KindParameterGroup, (*RDS).describeDefaultParameters),
	"DescribeEngineDefaultClusterParameters": forKind(KindClusterParameterGroup, (*RDS).describeDefaultParameters),

	"CreateOptionGroup":          (*RDS).createOptionGroup,
	"DescribeOptionGroups":       (*RDS).describeOptionGroups,
	"ModifyOptionGroup":          (*RDS).modifyOptionGroup,
	"DescribeOptionGroupOptions": (*RDS).describeOptionGroupOptions,

	"DescribeAccountAttributes":         (*RDS).describeAccountAttributes,
	"DescribeIntegrations":              (*RDS).describeIntegrations,
	"DescribePendingMaintenanceActions": (*RDS).describePendingMaintenance,

	"AddTagsToResource":      (*RDS).addTags,
	"ListTagsForResource":    (*RDS).listTags,
	"RemoveTagsFromResource": (*RDS).removeTags,
}

// forKind serves one of a pair of actions that differ only in their names.
func forKind(kind Kind, handle func(*RDS, *request, Kind) (any, error)) handler {
	return func(r *RDS, req *request) (any, error) { return handle(r, req, kind) }
}

// isWrite goes by the verb, so that an unknown action counts as a write too.
func isWrite(action string) bool {
	for _, verb := range []string{"Describe", "Download", "Get", "List"} {
		if strings.HasPrefix(action, verb) {
			return false
		}
	}
	return true
}
