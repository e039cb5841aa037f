package rds

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/database"
)

// Node describes one cluster or instance by its name, without its instances or replicas.
func (c *Client) Node(ctx context.Context, ref database.Ref) (database.Member, error) {
	return c.describe(ctx, ref, false)
}

// Rename gives a cluster or an instance another identifier, and with it another endpoint. RDS reboots
// it, and applies whatever is queued on it.
func (c *Client) Rename(ctx context.Context, target database.Ref, name string) error {
	var err error
	if api, now := c.in(target.Region), aws.Bool(true); target.Kind == database.KindCluster {
		_, err = api.ModifyDBCluster(ctx, &rds.ModifyDBClusterInput{DBClusterIdentifier: &target.ID, NewDBClusterIdentifier: &name, ApplyImmediately: now}, once)
	} else {
		_, err = api.ModifyDBInstance(ctx, &rds.ModifyDBInstanceInput{DBInstanceIdentifier: &target.ID, NewDBInstanceIdentifier: &name, ApplyImmediately: now}, once)
	}
	return err
}

// ForgetDeployment deletes a completed deployment and none of its databases, and reports whether it
// is gone. That lifts the protection which keeps an old blue Aurora cluster read-only.
func (c *Client) ForgetDeployment(ctx context.Context, region, id string) (gone bool, err error) {
	api := c.in(region)
	out, err := api.DescribeBlueGreenDeployments(ctx, &rds.DescribeBlueGreenDeploymentsInput{BlueGreenDeploymentIdentifier: &id})
	if err != nil || len(out.BlueGreenDeployments) == 0 {
		err = unless(NotFound, err)
		return err == nil, err
	}
	if aws.ToString(out.BlueGreenDeployments[0].Status) != "DELETING" {
		_, err = api.DeleteBlueGreenDeployment(ctx, &rds.DeleteBlueGreenDeploymentInput{BlueGreenDeploymentIdentifier: &id})
	}
	return false, unless(NotFound, err)
}
