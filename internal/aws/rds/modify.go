package rds

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/database"
)

// A Change is one immediate modification. Empty fields are left as they are.
type Change struct {
	Version string
	Major   bool
	Groups  map[database.GroupKind]string
}

// Modify sends a change to a global database, a cluster or an instance, exactly once.
func (c *Client) Modify(ctx context.Context, target database.Ref, change Change) error {
	api, now := c.in(target.Region), aws.Bool(true)
	var major *bool
	if change.Major {
		major = &change.Major
	}
	var err error
	switch target.Kind {
	case database.KindGlobal:
		_, err = api.ModifyGlobalCluster(ctx, &rds.ModifyGlobalClusterInput{
			GlobalClusterIdentifier: &target.ID, EngineVersion: &change.Version, AllowMajorVersionUpgrade: major,
		}, once)
	case database.KindCluster:
		_, err = api.ModifyDBCluster(ctx, &rds.ModifyDBClusterInput{
			DBClusterIdentifier: &target.ID, ApplyImmediately: now, EngineVersion: optional(change.Version), AllowMajorVersionUpgrade: major,
			DBClusterParameterGroupName:  optional(change.Groups[database.ClusterParameters]),
			DBInstanceParameterGroupName: optional(change.Groups[database.InstanceParameters]),
		}, once)
	case database.KindInstance:
		_, err = api.ModifyDBInstance(ctx, &rds.ModifyDBInstanceInput{
			DBInstanceIdentifier: &target.ID, ApplyImmediately: now, EngineVersion: optional(change.Version), AllowMajorVersionUpgrade: major,
			DBParameterGroupName: optional(change.Groups[database.InstanceParameters]),
			OptionGroupName:      optional(change.Groups[database.Options]),
		}, once)
	}
	return err
}

// Reboot restarts an instance or a Multi-AZ DB cluster, exactly once.
func (c *Client) Reboot(ctx context.Context, target database.Ref) error {
	var err error
	if api := c.in(target.Region); target.Kind == database.KindCluster {
		_, err = api.RebootDBCluster(ctx, &rds.RebootDBClusterInput{DBClusterIdentifier: &target.ID}, once)
	} else {
		_, err = api.RebootDBInstance(ctx, &rds.RebootDBInstanceInput{DBInstanceIdentifier: &target.ID}, once)
	}
	return err
}
