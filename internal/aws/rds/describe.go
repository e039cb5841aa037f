package rds

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// member describes a cluster with its instances, or an instance.
func (c *Client) member(ctx context.Context, ref database.Ref) (database.Member, error) {
	return c.describe(ctx, ref, true)
}

// ReadAgain describes one member of a known database. Without its instances, that takes one call,
// and they stay as they were last read.
func (c *Client) ReadAgain(ctx context.Context, m database.Member, withInstances bool) (database.Member, error) {
	read, err := c.describe(ctx, m.Ref, withInstances)
	if m.Node = read.Node; withInstances {
		m.Instances = read.Instances
	}
	if m.Role == database.Replica { // a secondary's state of replication is in the global database's description
		m.Replication = read.Replication
	}
	return m, err
}

func (c *Client) describe(ctx context.Context, ref database.Ref, withInstances bool) (database.Member, error) {
	if ref.Kind == database.KindInstance {
		instance, err := c.instance(ctx, ref.Region, ref.ID)
		return instanceMember(ref.Region, instance), err
	}
	out, err := c.in(ref.Region).DescribeDBClusters(ctx, &rds.DescribeDBClustersInput{DBClusterIdentifier: &ref.ID})
	if err != nil {
		return database.Member{}, err
	}
	if len(out.DBClusters) == 0 {
		return database.Member{}, fmt.Errorf("cluster %s: %w", ref.ID, errNotListed)
	}
	m := clusterMember(ref.Region, out.DBClusters[0])
	if withInstances {
		m.Instances, err = c.clusterInstances(ctx, m.Ref, out.DBClusters[0].DBClusterMembers)
	}
	return m, err
}

func (c *Client) instance(ctx context.Context, region, id string) (types.DBInstance, error) {
	out, err := c.in(region).DescribeDBInstances(ctx, &rds.DescribeDBInstancesInput{DBInstanceIdentifier: &id})
	if err != nil {
		return types.DBInstance{}, err
	}
	if len(out.DBInstances) == 0 {
		return types.DBInstance{}, fmt.Errorf("instance %s: %w", id, errNotListed)
	}
	return out.DBInstances[0], nil
}

func (c *Client) clusterInstances(ctx context.Context, cluster database.Ref, listed []types.DBClusterMember) ([]database.Instance, error) {
	if len(listed) == 0 {
		return nil, nil
	}
	input := &rds.DescribeDBInstancesInput{Filters: []types.Filter{{Name: aws.String("db-cluster-id"), Values: []string{cluster.ID}}}}
	described, err := all(ctx, rds.NewDescribeDBInstancesPaginator(c.in(cluster.Region), input),
		func(page *rds.DescribeDBInstancesOutput) []types.DBInstance { return page.DBInstances })
	if err != nil && Classify(err) != Refused { // without the filter, each is read by itself below
		return nil, err
	}
	var instances []database.Instance
	for _, entry := range listed {
		id := aws.ToString(entry.DBInstanceIdentifier)
		i := slices.IndexFunc(described, func(d types.DBInstance) bool { return aws.ToString(d.DBInstanceIdentifier) == id })
		if i < 0 { // the two listings can disagree for a moment, and no instance may go unread
			instance, err := c.instance(ctx, cluster.Region, id)
			if err != nil && Classify(err) == NotFound {
				continue
			} else if err != nil {
				return nil, err
			}
			i, described = len(described), append(described, instance)
		}
		read := instanceMember(cluster.Region, described[i])
		read.OptionGroup = "" // not the user's to choose in a cluster
		instances = append(instances, database.Instance{
			Node:                   read.Node,
			Traits:                 read.Traits,
			Replication:            read.Replication,
			Writer:                 aws.ToBool(entry.IsClusterWriter),
			ClusterParameterStatus: aws.ToString(entry.DBClusterParameterGroupStatus),
		})
	}
	slices.SortFunc(instances, func(a, b database.Instance) int { return cmp.Compare(a.ID, b.ID) })
	return instances, nil
}

func instanceNode(region string, d types.DBInstance) database.Node {
	n := database.Node{
		Ref:        database.Ref{Kind: database.KindInstance, ID: aws.ToString(d.DBInstanceIdentifier), Region: region, ARN: aws.ToString(d.DBInstanceArn)},
		ResourceID: aws.ToString(d.DbiResourceId),
		Version:    aws.ToString(d.EngineVersion),
		Status:     aws.ToString(d.DBInstanceStatus),
		Class:      aws.ToString(d.DBInstanceClass),
		Tags:       tagMap(d.TagList),
	}
	initializing := func(status *string) bool { return strings.EqualFold(aws.ToString(status), "Initializing") }
	n.Initializing = initializing(d.StorageOperationStatus) || slices.ContainsFunc(d.AdditionalStorageVolumes,
		func(v types.AdditionalStorageVolumeOutput) bool { return initializing(v.StorageOperationStatus) })
	if pending := d.PendingModifiedValues; pending != nil {
		n.PendingVersion, n.Queued = aws.ToString(pending.EngineVersion), queued(*pending)
	}
	if len(d.DBParameterGroups) > 0 {
		n.ParameterGroup = aws.ToString(d.DBParameterGroups[0].DBParameterGroupName)
		n.ParameterStatus = aws.ToString(d.DBParameterGroups[0].ParameterApplyStatus)
	}
	for _, membership := range d.OptionGroupMemberships {
		if !strings.Contains(aws.ToString(membership.Status), "remov") {
			n.OptionGroup = aws.ToString(membership.OptionGroupName)
		}
	}
	return n
}

func instanceMember(region string, d types.DBInstance) database.Member {
	m := database.Member{
		Node:   instanceNode(region, d),
		Engine: aws.ToString(d.Engine),
		Traits: database.Traits{
			BackupDays:         int(aws.ToInt32(d.BackupRetentionPeriod)),
			MultiAZ:            aws.ToBool(d.MultiAZ),
			ManagedPassword:    d.MasterUserSecret != nil,
			DeletionProtection: aws.ToBool(d.DeletionProtection),
			StorageGiB:         int(aws.ToInt32(d.AllocatedStorage)),
			StorageType:        aws.ToString(d.StorageType),
			IOPS:               int(aws.ToInt32(d.Iops)),
			Public:             aws.ToBool(d.PubliclyAccessible),
			IAMAuthentication:  aws.ToBool(d.IAMDatabaseAuthenticationEnabled),
			CopyTags:           aws.ToBool(d.CopyTagsToSnapshot),
			LogExports:         d.EnabledCloudwatchLogsExports,
			Throughput:         int(aws.ToInt32(d.StorageThroughput)),
			MaxStorageGiB:      int(aws.ToInt32(d.MaxAllocatedStorage)),
			AutoMinorUpgrade:   aws.ToBool(d.AutoMinorVersionUpgrade),
			PromotionTier:      d.PromotionTier,
			Window:             aws.ToString(d.PreferredMaintenanceWindow),
			PartOf: cmp.Or(
				related(database.KindCluster, region, d.DBClusterIdentifier),
				related(database.KindInstance, region, d.ReadReplicaSourceDBInstanceIdentifier),
				related(database.KindCluster, region, d.ReadReplicaSourceDBClusterIdentifier)),
			Replicas: slices.Concat(
				allRelated(database.KindInstance, region, d.ReadReplicaDBInstanceIdentifiers),
				allRelated(database.KindCluster, region, d.ReadReplicaDBClusterIdentifiers)),
		},
	}
	if d.Endpoint != nil {
		m.Host, m.Port = aws.ToString(d.Endpoint.Address), int(aws.ToInt32(d.Endpoint.Port))
	}
	if d.DBSubnetGroup != nil {
		m.Traits.SubnetGroup = aws.ToString(d.DBSubnetGroup.DBSubnetGroupName)
	}
	m.Traits.SecurityGroups = securityGroups(d.VpcSecurityGroups)
	for _, info := range d.StatusInfos {
		if aws.ToString(info.StatusType) == readReplication {
			m.Replication = aws.ToString(info.Status)
		}
	}
	return m
}

const readReplication = "read replication"

func clusterMember(region string, d types.DBCluster) database.Member {
	m := database.Member{
		Node: database.Node{
			Ref:            database.Ref{Kind: database.KindCluster, ID: aws.ToString(d.DBClusterIdentifier), Region: region, ARN: aws.ToString(d.DBClusterArn)},
			ResourceID:     aws.ToString(d.DbClusterResourceId),
			Version:        aws.ToString(d.EngineVersion),
			Status:         aws.ToString(d.Status),
			ParameterGroup: aws.ToString(d.DBClusterParameterGroup),
			Tags:           tagMap(d.TagList),
		},
		Engine: aws.ToString(d.Engine),
		Traits: database.Traits{
			EngineMode:         aws.ToString(d.EngineMode),
			Features:           clusterFeatures(d),
			BackupDays:         int(aws.ToInt32(d.BackupRetentionPeriod)),
			MultiAZ:            aws.ToBool(d.MultiAZ),
			ManagedPassword:    d.MasterUserSecret != nil,
			DeletionProtection: aws.ToBool(d.DeletionProtection),
			Window:             aws.ToString(d.PreferredMaintenanceWindow),
			SubnetGroup:        aws.ToString(d.DBSubnetGroup),
			SecurityGroups:     securityGroups(d.VpcSecurityGroups),
			StorageType:        aws.ToString(d.StorageType),
			IOPS:               int(aws.ToInt32(d.Iops)),
			Public:             aws.ToBool(d.PubliclyAccessible),
			IAMAuthentication:  aws.ToBool(d.IAMDatabaseAuthenticationEnabled),
			CopyTags:           aws.ToBool(d.CopyTagsToSnapshot),
			LogExports:         d.EnabledCloudwatchLogsExports,
			PartOf: cmp.Or(
				related(database.KindGlobal, region, d.GlobalClusterIdentifier),
				related(database.KindCluster, region, d.ReplicationSourceIdentifier)),
			Replicas: allRelated(database.KindCluster, region, d.ReadReplicaIdentifiers),
		},
	}
	m.Host, m.Port = aws.ToString(d.Endpoint), int(aws.ToInt32(d.Port))
	if !version.IsAurora(m.Engine) { // a Multi-AZ DB cluster, whose replicas are instances
		m.Traits.Replicas = allRelated(database.KindInstance, region, d.ReadReplicaIdentifiers)
		m.Traits.StorageGiB, m.Traits.ClusterClass = int(aws.ToInt32(d.AllocatedStorage)), aws.ToString(d.DBClusterInstanceClass)
	}
	if pending := d.PendingModifiedValues; pending != nil {
		m.PendingVersion, m.Queued = aws.ToString(pending.EngineVersion), queued(*pending)
	}
	if scaling := d.ServerlessV2ScalingConfiguration; scaling != nil {
		m.Traits.MinCapacity, m.Traits.MaxCapacity = aws.ToFloat64(scaling.MinCapacity), aws.ToFloat64(scaling.MaxCapacity)
	}
	for _, info := range d.StatusInfos {
		if aws.ToString(info.StatusType) == readReplication {
			m.Replication = aws.ToString(info.Status)
		}
	}
	return m
}

func clusterFeatures(d types.DBCluster) []version.Feature {
	var features []version.Feature
	switch aws.ToString(d.EngineMode) {
	case "provisioned":
		features = append(features, version.Provisioned)
	case "parallelquery":
		features = append(features, version.ParallelQuery)
	}
	if d.LocalWriteForwardingStatus == types.LocalWriteForwardingStatusEnabled {
		features = append(features, version.LocalWriteForwarding)
	}
	if strings.HasSuffix(aws.ToString(d.EngineVersion), "-limitless") {
		features = append(features, version.Limitless)
	}
	return features
}

func securityGroups(memberships []types.VpcSecurityGroupMembership) []string {
	var ids []string
	for _, membership := range memberships {
		ids = append(ids, aws.ToString(membership.VpcSecurityGroupId))
	}
	return ids
}

// related reads a reference to another database, which RDS gives as an ARN or, within a region, as an identifier.
func related(kind database.Kind, region string, name *string) *database.Ref {
	if aws.ToString(name) == "" {
		return nil
	}
	ref, ok := database.ParseARN(*name)
	if !ok {
		ref = database.Ref{Kind: kind, ID: *name}
	}
	ref.Region = cmp.Or(ref.Region, region)
	return &ref
}

func allRelated(kind database.Kind, region string, names []string) []database.Ref {
	var refs []database.Ref
	for _, name := range slices.Sorted(slices.Values(names)) {
		if ref := related(kind, region, &name); ref != nil {
			refs = append(refs, *ref)
		}
	}
	return refs
}

// queued names the pending values other than the engine version. It walks the SDK's struct, so
// that a kind of change which AWS adds later is not set off unseen.
func queued(pending any) []string {
	var names []string
	for field, value := range reflect.ValueOf(pending).Fields() {
		if field.IsExported() && field.Name != "EngineVersion" && holdsChange(value) {
			names = append(names, field.Name)
		}
	}
	return names
}

// holdsChange tells a pending value from the empty lists and structures that RDS also sends.
func holdsChange(v reflect.Value) bool {
	if v.Kind() == reflect.Slice {
		return v.Len() > 0
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Kind() == reflect.Struct {
		return len(queued(v.Elem().Interface())) > 0
	}
	return !v.IsZero()
}
