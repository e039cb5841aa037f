package rds

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Restore starts a new cluster or instance from a past point of the one that the setup describes.
// Its name makes the call safe to repeat, as it does the others here.
func (c *Client) Restore(ctx context.Context, s database.Setup, name string, point plan.RestorePoint) error {
	api := c.in(s.Region)
	var scaling *types.ServerlessV2ScalingConfiguration
	if s.MaxCapacity > 0 {
		scaling = &types.ServerlessV2ScalingConfiguration{MinCapacity: &s.MinCapacity, MaxCapacity: &s.MaxCapacity}
	}
	var err error
	switch cluster := s.Kind == database.KindCluster; {
	case cluster && point.Snapshot != "":
		_, err = api.RestoreDBClusterFromSnapshot(ctx, &rds.RestoreDBClusterFromSnapshotInput{
			DBClusterIdentifier: &name, SnapshotIdentifier: &point.Snapshot, Engine: &s.Engine, EngineVersion: &s.Version,
			DBClusterParameterGroupName: custom(s.ParameterGroup), StorageType: optional(s.StorageType), ServerlessV2ScalingConfiguration: scaling,
			DBSubnetGroupName: optional(s.SubnetGroup), VpcSecurityGroupIds: s.SecurityGroups, Port: positive(s.Port),
			DeletionProtection: &s.DeletionProtection, BackupRetentionPeriod: positive(s.BackupDays), CopyTagsToSnapshot: &s.CopyTags,
			EnableIAMDatabaseAuthentication: &s.IAMAuthentication, EnableCloudwatchLogsExports: s.LogExports, Tags: tagList(s.Tags),
		})
	case cluster:
		_, err = api.RestoreDBClusterToPointInTime(ctx, &rds.RestoreDBClusterToPointInTimeInput{
			DBClusterIdentifier: &name, SourceDBClusterIdentifier: &s.ID, RestoreToTime: &point.At,
			DBClusterParameterGroupName: custom(s.ParameterGroup), StorageType: optional(s.StorageType), ServerlessV2ScalingConfiguration: scaling,
			DBSubnetGroupName: optional(s.SubnetGroup), VpcSecurityGroupIds: s.SecurityGroups, Port: positive(s.Port),
			DeletionProtection: &s.DeletionProtection, BackupRetentionPeriod: positive(s.BackupDays), CopyTagsToSnapshot: &s.CopyTags,
			EnableIAMDatabaseAuthentication: &s.IAMAuthentication, EnableCloudwatchLogsExports: s.LogExports, Tags: tagList(s.Tags),
		})
	case point.Snapshot != "":
		_, err = api.RestoreDBInstanceFromDBSnapshot(ctx, &rds.RestoreDBInstanceFromDBSnapshotInput{
			DBInstanceIdentifier: &name, DBSnapshotIdentifier: &point.Snapshot,
			DBInstanceClass: &s.Class, MultiAZ: &s.MultiAZ, DBParameterGroupName: custom(s.ParameterGroup), OptionGroupName: custom(s.OptionGroup),
			StorageType: optional(s.StorageType), AllocatedStorage: positive(s.StorageGiB), Iops: positive(s.IOPS), StorageThroughput: positive(s.Throughput),
			DBSubnetGroupName: optional(s.SubnetGroup), VpcSecurityGroupIds: s.SecurityGroups, Port: positive(s.Port), PubliclyAccessible: &s.Public,
			DeletionProtection: &s.DeletionProtection, BackupRetentionPeriod: new(int32(s.BackupDays)), CopyTagsToSnapshot: &s.CopyTags, AutoMinorVersionUpgrade: &s.AutoMinorUpgrade,
			EnableIAMDatabaseAuthentication: &s.IAMAuthentication, EnableCloudwatchLogsExports: s.LogExports, Tags: tagList(s.Tags),
		})
	default:
		_, err = api.RestoreDBInstanceToPointInTime(ctx, &rds.RestoreDBInstanceToPointInTimeInput{
			TargetDBInstanceIdentifier: &name, SourceDBInstanceIdentifier: &s.ID, RestoreTime: &point.At, MaxAllocatedStorage: positive(s.MaxStorageGiB),
			DBInstanceClass: &s.Class, MultiAZ: &s.MultiAZ, DBParameterGroupName: custom(s.ParameterGroup), OptionGroupName: custom(s.OptionGroup),
			StorageType: optional(s.StorageType), AllocatedStorage: positive(s.StorageGiB), Iops: positive(s.IOPS), StorageThroughput: positive(s.Throughput),
			DBSubnetGroupName: optional(s.SubnetGroup), VpcSecurityGroupIds: s.SecurityGroups, Port: positive(s.Port), PubliclyAccessible: &s.Public,
			DeletionProtection: &s.DeletionProtection, BackupRetentionPeriod: new(int32(s.BackupDays)), CopyTagsToSnapshot: &s.CopyTags, AutoMinorVersionUpgrade: &s.AutoMinorUpgrade,
			EnableIAMDatabaseAuthentication: &s.IAMAuthentication, EnableCloudwatchLogsExports: s.LogExports, Tags: tagList(s.Tags),
		})
	}
	return unless(Exists, err)
}

// AddToRestore gives a restored cluster an instance, or a restored instance a read replica. Within a
// region RDS gives a replica its source's subnet group and parameter group, and accepts no other parameter group.
func (c *Client) AddToRestore(ctx context.Context, s database.Setup, name, restore string) error {
	var err error
	if api := c.in(s.Region); s.Part == database.InCluster {
		_, err = api.CreateDBInstance(ctx, &rds.CreateDBInstanceInput{
			DBInstanceIdentifier: &name, DBClusterIdentifier: &restore, Engine: &s.Engine, DBInstanceClass: &s.Class, DBParameterGroupName: custom(s.ParameterGroup),
			PubliclyAccessible: &s.Public, AutoMinorVersionUpgrade: &s.AutoMinorUpgrade, PromotionTier: s.PromotionTier, Tags: tagList(s.Tags),
		})
	} else {
		_, err = api.CreateDBInstanceReadReplica(ctx, &rds.CreateDBInstanceReadReplicaInput{
			DBInstanceIdentifier: &name, SourceDBInstanceIdentifier: &restore, MaxAllocatedStorage: positive(s.MaxStorageGiB),
			DBInstanceClass: &s.Class, MultiAZ: &s.MultiAZ, OptionGroupName: custom(s.OptionGroup),
			StorageType: optional(s.StorageType), AllocatedStorage: positive(s.StorageGiB), Iops: positive(s.IOPS), StorageThroughput: positive(s.Throughput),
			VpcSecurityGroupIds: s.SecurityGroups, Port: positive(s.Port), PubliclyAccessible: &s.Public,
			DeletionProtection: &s.DeletionProtection, CopyTagsToSnapshot: &s.CopyTags, AutoMinorVersionUpgrade: &s.AutoMinorUpgrade,
			EnableIAMDatabaseAuthentication: &s.IAMAuthentication, EnableCloudwatchLogsExports: s.LogExports, Tags: tagList(s.Tags),
		})
	}
	return unless(Exists, err)
}

// CompleteRestore sets what the call that made an instance could not, and reports whether it had that already.
func (c *Client) CompleteRestore(ctx context.Context, s database.Setup, made database.Member) (complete bool, err error) {
	input := &rds.ModifyDBInstanceInput{DBInstanceIdentifier: &made.ID, ApplyImmediately: new(true)}
	if s.MaxStorageGiB > made.Traits.StorageGiB && s.MaxStorageGiB != made.Traits.MaxStorageGiB {
		input.MaxAllocatedStorage = positive(s.MaxStorageGiB)
	}
	if s.BackupDays != made.Traits.BackupDays {
		input.BackupRetentionPeriod = new(int32(s.BackupDays))
	}
	if input.MaxAllocatedStorage == nil && input.BackupRetentionPeriod == nil {
		return true, nil
	}
	_, err = c.in(s.Region).ModifyDBInstance(ctx, input)
	return false, err
}

func positive(n int) *int32 {
	if n <= 0 {
		return nil
	}
	return new(int32(n))
}
