package rds

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// Catalogue returns all of an engine's versions in a region, the deprecated ones too: running
// databases are often on one.
func (c *Client) Catalogue(ctx context.Context, region, engine string) (version.Catalogue, error) {
	input := &rds.DescribeDBEngineVersionsInput{Engine: &engine, IncludeAll: aws.Bool(true)}
	rows, err := all(ctx, rds.NewDescribeDBEngineVersionsPaginator(c.in(region), input),
		func(page *rds.DescribeDBEngineVersionsOutput) []types.DBEngineVersion { return page.DBEngineVersions })
	catalogue := version.Catalogue{}
	for _, row := range rows {
		release := version.Release{
			Major:     aws.ToString(row.MajorEngineVersion),
			Family:    aws.ToString(row.DBParameterGroupFamily),
			Available: row.Status == nil || *row.Status == "available",
			Targets:   map[string]version.Edge{},
		}
		for _, target := range row.ValidUpgradeTarget {
			// A target of another engine, such as another edition of SQL Server, is a migration.
			if target.Engine == nil || *target.Engine == engine {
				release.Targets[aws.ToString(target.EngineVersion)] = edge(target)
			}
		}
		catalogue.Add(aws.ToString(row.EngineVersion), release)
	}
	return catalogue, err
}

func edge(target types.UpgradeTarget) version.Edge {
	e := version.Edge{Major: aws.ToBool(target.IsMajorVersionUpgrade)}
	for _, flag := range []struct {
		feature   version.Feature
		supported *bool
	}{
		{version.GlobalDatabases, target.SupportsGlobalDatabases},
		{version.ParallelQuery, target.SupportsParallelQuery},
		{version.Babelfish, target.SupportsBabelfish},
		{version.Limitless, target.SupportsLimitlessDatabase},
		{version.LocalWriteForwarding, target.SupportsLocalWriteForwarding},
		{version.Integrations, target.SupportsIntegrations},
	} {
		if flag.supported != nil && !*flag.supported { // an absent flag says nothing
			e.Lacks = append(e.Lacks, flag.feature)
		}
	}
	if modes := target.SupportedEngineModes; len(modes) > 0 && !slices.Contains(modes, "provisioned") {
		e.Lacks = append(e.Lacks, version.Provisioned)
	}
	return e
}

// Classes returns the instance classes that can run a version in a region.
func (c *Client) Classes(ctx context.Context, engine string, place plan.Place) ([]string, error) {
	input := &rds.DescribeOrderableDBInstanceOptionsInput{Engine: &engine, EngineVersion: &place.Version, MaxRecords: aws.Int32(1000)}
	classes, err := all(ctx, rds.NewDescribeOrderableDBInstanceOptionsPaginator(c.in(place.Region), input),
		func(page *rds.DescribeOrderableDBInstanceOptionsOutput) (names []string) {
			for _, option := range page.OrderableDBInstanceOptions {
				names = append(names, aws.ToString(option.DBInstanceClass))
			}
			return names
		}, briefly)
	slices.Sort(classes)
	return slices.Compact(classes), err
}

// SupportEnds returns when standard support for a major ends; zero if RDS does not say.
func (c *Client) SupportEnds(ctx context.Context, region, engine, major string) (time.Time, error) {
	input := &rds.DescribeDBMajorEngineVersionsInput{Engine: &engine, MajorEngineVersion: &major}
	rows, err := all(ctx, rds.NewDescribeDBMajorEngineVersionsPaginator(c.in(region), input),
		func(page *rds.DescribeDBMajorEngineVersionsOutput) []types.DBMajorEngineVersion {
			return page.DBMajorEngineVersions
		}, briefly)
	for _, row := range rows {
		for _, phase := range row.SupportedEngineLifecycles {
			if aws.ToString(row.MajorEngineVersion) == major && phase.LifecycleSupportName == types.LifecycleSupportNameOpenSourceRdsStandardSupport {
				return aws.ToTime(phase.LifecycleSupportEndDate), nil
			}
		}
	}
	return time.Time{}, err
}
