package rds

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// A copy gets its source's class, groups and network, since RDS would use the defaults; its
// encryption comes by itself. It is never public, and nothing protects it from deletion.

// Copy starts a copy of a member as it is now: a copy-on-write clone for Aurora, and otherwise a
// restore. An instance without automated backups is restored from the snapshot with the copy's name.
func (c *Client) Copy(ctx context.Context, m database.Member, name string, tags map[string]string) error {
	api, t, no := c.in(m.Region), m.Traits, aws.Bool(false)
	var err error
	switch {
	case m.Kind == database.KindCluster:
		_, err = api.RestoreDBClusterToPointInTime(ctx, clusterCopy(m, name, tags))
	case t.BackupDays > 0:
		_, err = api.RestoreDBInstanceToPointInTime(ctx, &rds.RestoreDBInstanceToPointInTimeInput{
			SourceDBInstanceIdentifier: &m.ID, TargetDBInstanceIdentifier: &name, UseLatestRestorableTime: aws.Bool(true),
			DBInstanceClass: &m.Class, MultiAZ: &t.MultiAZ, DBParameterGroupName: custom(m.ParameterGroup), OptionGroupName: custom(m.OptionGroup),
			DBSubnetGroupName: optional(t.SubnetGroup), VpcSecurityGroupIds: t.SecurityGroups,
			PubliclyAccessible: no, DeletionProtection: no, AutoMinorVersionUpgrade: no, Tags: tagList(tags),
		})
	default:
		_, err = api.RestoreDBInstanceFromDBSnapshot(ctx, &rds.RestoreDBInstanceFromDBSnapshotInput{
			DBSnapshotIdentifier: &name, DBInstanceIdentifier: &name,
			DBInstanceClass: &m.Class, MultiAZ: &t.MultiAZ, DBParameterGroupName: custom(m.ParameterGroup), OptionGroupName: custom(m.OptionGroup),
			DBSubnetGroupName: optional(t.SubnetGroup), VpcSecurityGroupIds: t.SecurityGroups,
			PubliclyAccessible: no, DeletionProtection: no, AutoMinorVersionUpgrade: no, Tags: tagList(tags),
		})
	}
	return unless(Exists, err)
}

func clusterCopy(m database.Member, name string, tags map[string]string) *rds.RestoreDBClusterToPointInTimeInput {
	t := m.Traits
	input := &rds.RestoreDBClusterToPointInTimeInput{
		SourceDBClusterIdentifier: &m.ID, DBClusterIdentifier: &name, UseLatestRestorableTime: aws.Bool(true),
		DBClusterParameterGroupName: custom(m.ParameterGroup), DBSubnetGroupName: optional(t.SubnetGroup), VpcSecurityGroupIds: t.SecurityGroups,
		DeletionProtection: aws.Bool(false), Tags: tagList(tags),
	}
	if version.IsAurora(m.Engine) {
		input.RestoreType = aws.String("copy-on-write")
	} else {
		input.DBClusterInstanceClass, input.PubliclyAccessible = optional(t.ClusterClass), aws.Bool(false)
	}
	if t.MaxCapacity > 0 {
		input.ServerlessV2ScalingConfiguration = &types.ServerlessV2ScalingConfiguration{MinCapacity: &t.MinCapacity, MaxCapacity: &t.MaxCapacity}
	}
	return input
}

// AddWriter gives a clone, which has no instance, one like its source's writer.
func (c *Client) AddWriter(ctx context.Context, clone database.Member, like database.Node, tags map[string]string) error {
	_, err := c.in(clone.Region).CreateDBInstance(ctx, &rds.CreateDBInstanceInput{
		DBClusterIdentifier: &clone.ID, DBInstanceIdentifier: aws.String(clone.ID + "-1"), Engine: &clone.Engine,
		DBInstanceClass: &like.Class, DBParameterGroupName: custom(like.ParameterGroup),
		PubliclyAccessible: aws.Bool(false), AutoMinorVersionUpgrade: aws.Bool(false), Tags: tagList(tags),
	})
	return unless(Exists, err)
}

// Delete deletes a cluster or an instance, and keeps no snapshot or backup of it.
func (c *Client) Delete(ctx context.Context, target database.Ref, inCluster bool) error {
	api, yes := c.in(target.Region), aws.Bool(true)
	var err error
	switch {
	case target.Kind == database.KindCluster:
		_, err = api.DeleteDBCluster(ctx, &rds.DeleteDBClusterInput{DBClusterIdentifier: &target.ID, SkipFinalSnapshot: yes, DeleteAutomatedBackups: yes})
	case inCluster:
		_, err = api.DeleteDBInstance(ctx, &rds.DeleteDBInstanceInput{DBInstanceIdentifier: &target.ID, SkipFinalSnapshot: yes})
	default:
		_, err = api.DeleteDBInstance(ctx, &rds.DeleteDBInstanceInput{DBInstanceIdentifier: &target.ID, SkipFinalSnapshot: yes, DeleteAutomatedBackups: yes})
	}
	return unless(NotFound, err)
}

// DeleteSnapshot deletes a snapshot of a cluster or an instance.
func (c *Client) DeleteSnapshot(ctx context.Context, of database.Ref, name string) error {
	var err error
	if api := c.in(of.Region); of.Kind == database.KindCluster {
		_, err = api.DeleteDBClusterSnapshot(ctx, &rds.DeleteDBClusterSnapshotInput{DBClusterSnapshotIdentifier: &name})
	} else {
		_, err = api.DeleteDBSnapshot(ctx, &rds.DeleteDBSnapshotInput{DBSnapshotIdentifier: &name})
	}
	return unless(NotFound, err)
}

func custom(group string) *string {
	if database.IsDefaultGroup(group) {
		return nil
	}
	return &group
}

// unless drops the error which says that a call's work has been done before.
func unless(done Class, err error) error {
	if err != nil && Classify(err) == done {
		return nil
	}
	return err
}
