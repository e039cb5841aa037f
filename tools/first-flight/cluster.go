package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/api"
	client "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
)

// flightTag holds the flight's name. Only a cluster that bears it is ever deleted.
const flightTag = "stepup:first-flight"

func (f *flight) instanceName() *string { return new(f.name + "-1") }

func (f *flight) create(ctx context.Context, r route) error {
	f.say("Creating %s. If this process is killed, delete it with: %s", f.name, f.deleteCommand())
	tags := []types.Tag{{Key: new(api.ManagedTag), Value: new("true")}, {Key: new(flightTag), Value: &f.name}}
	cluster := &rds.CreateDBClusterInput{
		DBClusterIdentifier: &f.name, Engine: new(engine), EngineVersion: &r.From, StorageEncrypted: new(true), Tags: tags,
		MasterUsername: new("nobody"), MasterUserPassword: new(rand.Text()), // nothing ever logs in
	}
	if f.subnetGroup != "" {
		cluster.DBSubnetGroupName = &f.subnetGroup
	}
	// An interrupt must not cut these calls short, or what they create could appear after the cleanup.
	whole := context.WithoutCancel(ctx)
	if _, err := f.rds.CreateDBCluster(whole, cluster); err != nil {
		return err
	}
	_, err := f.rds.CreateDBInstance(whole, &rds.CreateDBInstanceInput{
		DBInstanceIdentifier: f.instanceName(), DBClusterIdentifier: &f.name, Engine: new(engine), DBInstanceClass: &r.Class,
		PubliclyAccessible: new(false), AutoMinorVersionUpgrade: new(false), Tags: tags,
	})
	if err != nil {
		return err
	}
	return until(ctx, func() (bool, error) {
		seen, err := f.look(ctx)
		if err != nil && client.Classify(err) == client.NotFound {
			return false, nil // RDS is eventually consistent
		}
		return seen.Cluster.Status == database.Available && seen.Instance.Status == database.Available, err
	})
}

func (f *flight) deleteCommand() string {
	return "AWS_REGION=" + f.rds.Options().Region + " make first-flight FLIGHT_FLAGS=-delete=" + f.name
}

// removeLeftover does not take a cluster that is elsewhere, or mistyped, for one that is gone.
func (f *flight) removeLeftover(ctx context.Context) error {
	if _, err := f.cluster(ctx); errors.As(err, new(*types.DBClusterNotFoundFault)) {
		return fmt.Errorf("this account has no cluster %s in %s, so nothing was deleted: check the name, AWS_REGION and your profile", f.name, f.rds.Options().Region)
	}
	return f.remove(ctx)
}

func (f *flight) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	f.say("Deleting %s. This takes some minutes.", f.name)
	err := until(ctx, func() (bool, error) {
		gone, err := f.removeNext(ctx)
		if err != nil && slices.Contains([]client.Class{client.Busy, client.NotFound}, client.Classify(err)) {
			return false, nil // it is still at work, or has just gone
		}
		return gone, err
	})
	if err != nil {
		return fmt.Errorf("%s was not deleted, and may still cost money: %w\nTo try again: %s", f.name, err, f.deleteCommand())
	}
	f.say("Nothing of %s is left.", f.name)
	return nil
}

// removeNext deletes the instance, else a snapshot, else the cluster: last, since its tag vouches for the rest.
func (f *flight) removeNext(ctx context.Context) (gone bool, err error) {
	cluster, err := f.cluster(ctx)
	switch {
	case errors.As(err, new(*types.DBClusterNotFoundFault)):
		return true, nil
	case err != nil:
		return false, err
	case !slices.ContainsFunc(cluster.TagList, func(t types.Tag) bool { return aws.ToString(t.Key) == flightTag && aws.ToString(t.Value) == f.name }):
		return false, errors.New("it lacks the tag " + flightTag + ", so no flight created it")
	case len(cluster.DBClusterMembers) > 0:
		if !slices.ContainsFunc(cluster.DBClusterMembers, func(m types.DBClusterMember) bool { return aws.ToString(m.DBInstanceIdentifier) == *f.instanceName() }) {
			return false, errors.New("someone has added an instance to it: delete that first")
		}
		_, err = f.rds.DeleteDBInstance(ctx, &rds.DeleteDBInstanceInput{DBInstanceIdentifier: f.instanceName()})
		return false, err
	}

	// Both stepup's snapshot and the one that RDS takes before a major would outlive the cluster.
	manual := &rds.DescribeDBClusterSnapshotsInput{DBClusterIdentifier: &f.name, SnapshotType: new("manual")}
	for pages := rds.NewDescribeDBClusterSnapshotsPaginator(f.rds, manual); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return false, err
		}
		if len(page.DBClusterSnapshots) > 0 {
			_, err = f.rds.DeleteDBClusterSnapshot(ctx, &rds.DeleteDBClusterSnapshotInput{DBClusterSnapshotIdentifier: page.DBClusterSnapshots[0].DBClusterSnapshotIdentifier})
			return false, err
		}
	}
	_, err = f.rds.DeleteDBCluster(ctx, &rds.DeleteDBClusterInput{DBClusterIdentifier: &f.name, SkipFinalSnapshot: new(true), DeleteAutomatedBackups: new(true)})
	return false, err
}

func (f *flight) cluster(ctx context.Context) (types.DBCluster, error) {
	described, err := f.rds.DescribeDBClusters(ctx, &rds.DescribeDBClustersInput{DBClusterIdentifier: &f.name})
	if err != nil {
		return types.DBCluster{}, err
	}
	if len(described.DBClusters) == 0 {
		return types.DBCluster{}, new(types.DBClusterNotFoundFault)
	}
	return described.DBClusters[0], nil
}
