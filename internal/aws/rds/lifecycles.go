package rds

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

// A Lifecycle is when a major's support ends. A date is zero if RDS gives none.
type Lifecycle struct{ StandardEnds, ExtendedEnds time.Time }

// Lifecycles returns the lifecycle of each of an engine's majors.
func (c *Client) Lifecycles(ctx context.Context, region, engine string) (map[string]Lifecycle, error) {
	rows, err := all(ctx, rds.NewDescribeDBMajorEngineVersionsPaginator(c.in(region), &rds.DescribeDBMajorEngineVersionsInput{Engine: &engine}),
		func(page *rds.DescribeDBMajorEngineVersionsOutput) []types.DBMajorEngineVersion {
			return page.DBMajorEngineVersions
		})
	lifecycles := map[string]Lifecycle{}
	for _, row := range rows {
		var life Lifecycle
		for _, phase := range row.SupportedEngineLifecycles {
			switch phase.LifecycleSupportName {
			case types.LifecycleSupportNameOpenSourceRdsStandardSupport:
				life.StandardEnds = aws.ToTime(phase.LifecycleSupportEndDate)
			case types.LifecycleSupportNameOpenSourceRdsExtendedSupport:
				life.ExtendedEnds = aws.ToTime(phase.LifecycleSupportEndDate)
			}
		}
		lifecycles[aws.ToString(row.MajorEngineVersion)] = life
	}
	return lifecycles, err
}
