package rds

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	metrics "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Quotas returns the account's quotas in a region.
func (c *Client) Quotas(ctx context.Context, region string) (map[string]plan.Quota, error) {
	out, err := c.in(region).DescribeAccountAttributes(ctx, &rds.DescribeAccountAttributesInput{}, briefly)
	if err != nil {
		return nil, err
	}
	quotas := map[string]plan.Quota{}
	for _, quota := range out.AccountQuotas {
		quotas[aws.ToString(quota.AccountQuotaName)] = plan.Quota{Used: aws.ToInt64(quota.Used), Max: aws.ToInt64(quota.Max)}
	}
	return quotas, nil
}

// Maintenance returns the pending maintenance of a database's clusters and instances in one region.
func (c *Client) Maintenance(ctx context.Context, region string, db database.Database) ([]plan.Maintenance, error) {
	resources, err := all(ctx, rds.NewDescribePendingMaintenanceActionsPaginator(c.in(region), &rds.DescribePendingMaintenanceActionsInput{}),
		func(page *rds.DescribePendingMaintenanceActionsOutput) []types.ResourcePendingMaintenanceActions {
			return page.PendingMaintenanceActions
		}, briefly)
	var actions []plan.Maintenance
	for _, resource := range resources {
		node, ours := db.Node(aws.ToString(resource.ResourceIdentifier))
		if !ours {
			continue
		}
		for _, action := range resource.PendingMaintenanceActionDetails {
			actions = append(actions, plan.Maintenance{
				Resource: node.ID, Action: aws.ToString(action.Action), Description: aws.ToString(action.Description), Due: aws.ToTime(action.CurrentApplyDate),
			})
		}
	}
	return actions, err
}

// Integrations returns the names of the zero-ETL integrations that read from a member.
func (c *Client) Integrations(ctx context.Context, source database.Ref) ([]string, error) {
	return all(ctx, rds.NewDescribeIntegrationsPaginator(c.in(source.Region), &rds.DescribeIntegrationsInput{}),
		func(page *rds.DescribeIntegrationsOutput) (names []string) {
			for _, integration := range page.Integrations {
				if aws.ToString(integration.SourceArn) == source.ARN {
					names = append(names, aws.ToString(integration.IntegrationName))
				}
			}
			return names
		}, briefly)
}

// FreeGiB returns an instance's free storage, which only CloudWatch knows.
func (c *Client) FreeGiB(ctx context.Context, instance database.Ref, now time.Time) (float64, error) {
	bytes, err := c.Latest(ctx, instance, "FreeStorageSpace", now)
	return bytes / (1 << 30), err
}

// Latest returns the latest value of one of an instance's CloudWatch metrics.
func (c *Client) Latest(ctx context.Context, instance database.Ref, metric string, now time.Time) (float64, error) {
	api := cloudwatch.NewFromConfig(c.config, func(o *cloudwatch.Options) { o.Region, o.RetryMaxAttempts = instance.Region, 2 })
	out, err := api.GetMetricStatistics(ctx, &cloudwatch.GetMetricStatisticsInput{
		Namespace:  aws.String("AWS/RDS"),
		MetricName: &metric,
		Dimensions: []metrics.Dimension{{Name: aws.String("DBInstanceIdentifier"), Value: &instance.ID}},
		StartTime:  aws.Time(now.Add(-30 * time.Minute)),
		EndTime:    &now,
		Period:     aws.Int32(60),
		Statistics: []metrics.Statistic{metrics.StatisticMinimum},
	})
	if err != nil {
		return 0, err
	}
	if len(out.Datapoints) == 0 {
		return 0, fmt.Errorf("CloudWatch has no %s for the last 30 minutes", metric)
	}
	latest := slices.MaxFunc(out.Datapoints, func(a, b metrics.Datapoint) int { return aws.ToTime(a.Timestamp).Compare(aws.ToTime(b.Timestamp)) })
	return aws.ToFloat64(latest.Minimum), nil
}
