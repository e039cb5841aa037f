package rds

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Snapshots lists a member's manual snapshots.
func (c *Client) Snapshots(ctx context.Context, of database.Ref) ([]plan.Snapshot, error) {
	return c.snapshots(ctx, of, aws.String("manual"))
}

// EverySnapshot lists the automated ones too.
func (c *Client) EverySnapshot(ctx context.Context, of database.Ref) ([]plan.Snapshot, error) {
	return c.snapshots(ctx, of, nil)
}

func (c *Client) snapshots(ctx context.Context, of database.Ref, snapshotType *string) ([]plan.Snapshot, error) {
	api := c.in(of.Region)
	if of.Kind == database.KindCluster {
		input := &rds.DescribeDBClusterSnapshotsInput{DBClusterIdentifier: &of.ID, SnapshotType: snapshotType}
		return all(ctx, rds.NewDescribeDBClusterSnapshotsPaginator(api, input), func(page *rds.DescribeDBClusterSnapshotsOutput) (list []plan.Snapshot) {
			for _, s := range page.DBClusterSnapshots {
				list = append(list, plan.Snapshot{
					Name: aws.ToString(s.DBClusterSnapshotIdentifier), ARN: aws.ToString(s.DBClusterSnapshotArn), Status: aws.ToString(s.Status),
					Version: aws.ToString(s.EngineVersion), Taken: aws.ToTime(s.SnapshotCreateTime), Tags: tagMap(s.TagList),
				})
			}
			return list
		})
	}
	input := &rds.DescribeDBSnapshotsInput{DBInstanceIdentifier: &of.ID, SnapshotType: snapshotType}
	return all(ctx, rds.NewDescribeDBSnapshotsPaginator(api, input), func(page *rds.DescribeDBSnapshotsOutput) (list []plan.Snapshot) {
		for _, s := range page.DBSnapshots {
			list = append(list, plan.Snapshot{
				Name: aws.ToString(s.DBSnapshotIdentifier), ARN: aws.ToString(s.DBSnapshotArn), Status: aws.ToString(s.Status),
				Version: aws.ToString(s.EngineVersion), Taken: aws.ToTime(s.SnapshotCreateTime), Tags: tagMap(s.TagList),
			})
		}
		return list
	})
}

// TakeSnapshot starts a manual snapshot. Its name makes the call safe to repeat.
func (c *Client) TakeSnapshot(ctx context.Context, of database.Ref, name string, tags map[string]string) error {
	var err error
	if api := c.in(of.Region); of.Kind == database.KindCluster {
		_, err = api.CreateDBClusterSnapshot(ctx, &rds.CreateDBClusterSnapshotInput{DBClusterIdentifier: &of.ID, DBClusterSnapshotIdentifier: &name, Tags: tagList(tags)})
	} else {
		_, err = api.CreateDBSnapshot(ctx, &rds.CreateDBSnapshotInput{DBInstanceIdentifier: &of.ID, DBSnapshotIdentifier: &name, Tags: tagList(tags)})
	}
	return unless(Exists, err)
}
