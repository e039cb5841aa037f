package simulator_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

func (w world) versions(engine, version string, includeAll bool) []types.DBEngineVersion {
	return must(w.DescribeDBEngineVersions(w.t.Context(), &rds.DescribeDBEngineVersionsInput{
		Engine: &engine, EngineVersion: &version, IncludeAll: &includeAll,
	})).DBEngineVersions
}

func TestCatalogueHidesWhatRDSHides(t *testing.T) {
	const engine = "aurora-postgresql"
	w := newWorld(t, "catalogue: {versions: [{engine: aurora-postgresql, version: '17.9', absentIn: [us-west-2], lacks: [babelfish]}]}")
	equal(t, len(w.versions(engine, "15.4", false)), 0)
	equal(t, *w.versions(engine, "15.4", true)[0].Status, "deprecated")
	equal(t, len(w.versions(engine, "10.14", true)), 0)

	target := w.versions(engine, "17.7", false)[0].ValidUpgradeTarget[0]
	equal(t, []bool{*target.IsMajorVersionUpgrade, *target.SupportsGlobalDatabases, *target.SupportsBabelfish}, []bool{false, true, false})
	equal(t, len(w.in(west).versions(engine, "17.7", false)[0].ValidUpgradeTarget), 0)
	equal(t, w.versions("postgres", "17.5", false)[0].ValidUpgradeTarget[0].SupportsGlobalDatabases, nil)
	equal(t, *w.versions("sqlserver-ee", "15.00.4236.7.v1", false)[0].DBParameterGroupFamily, "sqlserver-ee-15.0")
}

func TestClassesAndLifecycles(t *testing.T) {
	w := newWorld(t, "catalogue: {lifecycles: [{engine: mysql, major: '8.0', standardEnd: '2026-07-31T00:00:00Z'}]}")
	for version, want := range map[string]int{"12.22": 2, "13.23": 0} {
		equal(t, len(must(w.DescribeOrderableDBInstanceOptions(t.Context(), &rds.DescribeOrderableDBInstanceOptionsInput{
			Engine: new("aurora-postgresql"), EngineVersion: &version, DBInstanceClass: new("db.r4.large"),
		})).OrderableDBInstanceOptions), want)
	}
	majors := must(w.DescribeDBMajorEngineVersions(t.Context(), &rds.DescribeDBMajorEngineVersionsInput{
		Engine: new("mysql"), MajorEngineVersion: new("8.0"),
	})).DBMajorEngineVersions
	equal(t, *majors[0].SupportedEngineLifecycles[0].LifecycleSupportEndDate, time.Date(2026, 7, 31, 0, 0, 0, 0, time.UTC))
}

func TestPagesMayBeEmpty(t *testing.T) {
	w := newWorld(t, oneCluster+oneInstance+"behaviour: {pageSize: 1, emptyPages: true}")
	var sizes []int
	for pages := rds.NewDescribeDBInstancesPaginator(w.Client, &rds.DescribeDBInstancesInput{
		Filters: []types.Filter{{Name: new("db-cluster-id"), Values: []string{"app"}}},
	}); pages.HasMorePages(); {
		sizes = append(sizes, len(must(pages.NextPage(t.Context())).DBInstances))
	}
	equal(t, sizes, []int{0, 1, 0, 1})
	w.refused(errOf(w.DescribeDBClusters(t.Context(), &rds.DescribeDBClustersInput{MaxRecords: new(int32(5))})), badValue, "MaxRecords")
}

func TestEventsDefaultToTheLastHour(t *testing.T) {
	w := newWorld(t, `instances: [{id: app, engine: postgres, version: '15.10', events: [{message: new}, {message: old, ago: 2h}, {message: gone, ago: 400h}]}]`)
	count := func(in rds.DescribeEventsInput) int { return len(must(w.DescribeEvents(t.Context(), &in)).Events) }
	equal(t, count(rds.DescribeEventsInput{}), 1)
	equal(t, count(rds.DescribeEventsInput{StartTime: new(start.AddDate(-1, 0, 0))}), 2)
	w.refused(errOf(w.DescribeEvents(t.Context(), &rds.DescribeEventsInput{SourceIdentifier: new("app")})), combination, "source type")
}

func TestLogPortions(t *testing.T) {
	line := strings.Repeat("x", 600_000) + `\n`
	w := newWorld(t, `instances: [{id: app, engine: postgres, version: '15.10', logs: [{name: big, ago: 1h, text: "`+line+line+`end\n"}]}]`)
	files := must(w.DescribeDBLogFiles(t.Context(), &rds.DescribeDBLogFilesInput{DBInstanceIdentifier: new("app"), FilenameContains: new("big")}))
	equal(t, *files.DescribeDBLogFiles[0].LastWritten, start.Add(-time.Hour).UnixMilli())

	download := func(marker *string, lines int32) *rds.DownloadDBLogFilePortionOutput {
		return must(w.DownloadDBLogFilePortion(t.Context(), &rds.DownloadDBLogFilePortionInput{
			DBInstanceIdentifier: new("app"), LogFileName: new("big"), Marker: marker, NumberOfLines: &lines,
		}))
	}
	equal(t, *download(nil, 1).LogFileData, "end\n")
	cut := download(new("0"), 2)
	equal(t, strings.HasSuffix(*cut.LogFileData, "[Your log message was truncated]\n") && *cut.AdditionalDataPending, true)
	rest := download(cut.Marker, 0)
	equal(t, *rest.LogFileData == "end\n" && !*rest.AdditionalDataPending && *rest.Marker != "", true)
}

func TestSnapshots(t *testing.T) {
	w := newWorld(t, oneCluster+oneInstance+"quotas: {ManualClusterSnapshots: {used: 99}}")
	create := func(name string) error {
		return errOf(w.CreateDBClusterSnapshot(t.Context(), &rds.CreateDBClusterSnapshotInput{
			DBClusterIdentifier: new("app"), DBClusterSnapshotIdentifier: &name, Tags: []types.Tag{{Key: new("by"), Value: new("me")}},
		}))
	}
	w.refused(create("before-15.12"), badValue, "not a valid identifier")
	w.accepted(create("Before"))
	w.refused(create("before"), "DBClusterSnapshotAlreadyExistsFault", "")
	w.refused(w.upgradeCluster("app", "15.12"), "InvalidDBClusterStateFault", "backing-up")
	w.wait(3 * time.Minute)
	w.refused(create("another"), "SnapshotQuotaExceeded", "")
	s := must(w.DescribeDBClusterSnapshots(t.Context(), &rds.DescribeDBClusterSnapshotsInput{DBClusterIdentifier: new("app")})).DBClusterSnapshots[0]
	equal(t, []string{*s.DBClusterSnapshotIdentifier, *s.Status, *s.TagList[0].Value}, []string{"before", "available", "me"})

	must(w.CreateDBSnapshot(t.Context(), &rds.CreateDBSnapshotInput{DBInstanceIdentifier: new("app"), DBSnapshotIdentifier: new("one")}))
	equal(t, *must(w.DescribeDBSnapshots(t.Context(), &rds.DescribeDBSnapshotsInput{DBSnapshotIdentifier: new("one")})).DBSnapshots[0].Status, "creating")
	equal(t, *must(w.DescribeAccountAttributes(t.Context(), nil)).AccountQuotas[2].Used, 1)
}

func TestMaintenanceIntegrationsAndTags(t *testing.T) {
	w := newWorld(t, `
region: cn-north-1
instances: [{id: app, engine: postgres, version: '15.10', tags: {a: b}, integrations: [lake], maintenance: [{action: os-upgrade, forcedIn: 1h}]}]`).in("cn-north-1")
	arn := w.instance("app").DBInstanceArn
	equal(t, *arn, "arn:aws-cn:rds:cn-north-1:123456789012:db:app")
	pending := must(w.DescribePendingMaintenanceActions(t.Context(), &rds.DescribePendingMaintenanceActionsInput{ResourceIdentifier: arn}))
	equal(t, *pending.PendingMaintenanceActions[0].PendingMaintenanceActionDetails[0].ForcedApplyDate, start.Add(time.Hour))
	equal(t, must(w.DescribeIntegrations(t.Context(), nil)).Integrations[0].SourceArn, arn)

	add := func(value string) error {
		return errOf(w.AddTagsToResource(t.Context(), &rds.AddTagsToResourceInput{ResourceName: arn, Tags: []types.Tag{{Key: new("c"), Value: &value}}}))
	}
	w.refused(add(`{"x": 1}`), badValue, "not valid")
	w.accepted(add("d"))
	must(w.RemoveTagsFromResource(t.Context(), &rds.RemoveTagsFromResourceInput{ResourceName: arn, TagKeys: []string{"a"}}))
	tags := must(w.ListTagsForResource(t.Context(), &rds.ListTagsForResourceInput{ResourceName: arn})).TagList
	equal(t, len(tags) == 1 && *tags[0].Value == "d", true)
}
