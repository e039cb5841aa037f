package main

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/api"
	client "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/workflow"
)

const (
	namePrefix = "stepup-first-flight-"
	// flightTag holds the flight's name, on all that it creates itself.
	flightTag = "stepup:first-flight"
)

func (f *flight) instanceName() *string { return new(f.name + "-1") }

func (f *flight) create(ctx context.Context, r route, login inspect.Login) error {
	f.say("Creating %s. If this process is killed, delete it with: %s", f.name, f.deleteCommand())
	tags := []types.Tag{{Key: new(api.ManagedTag), Value: new("true")}, {Key: new(flightTag), Value: &f.name}}
	cluster := &rds.CreateDBClusterInput{
		DBClusterIdentifier: &f.name, Engine: new(engine), EngineVersion: &r.From, StorageEncrypted: new(true), Tags: tags,
		MasterUsername: &login.Username, MasterUserPassword: &login.Password,
	}
	if f.subnetGroup != "" {
		cluster.DBSubnetGroupName = &f.subnetGroup
	}
	if f.securityGroup != "" {
		cluster.VpcSecurityGroupIds = []string{f.securityGroup}
	}
	if f.kind.request.Strategy == api.BlueGreen {
		if err := f.createLogicalGroup(ctx, r.Family); err != nil {
			return err
		}
		cluster.DBClusterParameterGroupName = &f.name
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
	err = until(ctx, func() (bool, error) {
		seen, err := f.look(ctx)
		if err != nil && client.Classify(err) == client.NotFound {
			return false, nil // RDS is eventually consistent
		}
		return seen.Cluster.Status == database.Available && seen.Instance.Status == database.Available, err
	})
	if err != nil || f.kind != wayBack {
		return err
	}
	created, err := f.cluster(ctx)
	if err != nil {
		return err
	}
	if err := f.addTable(ctx, fmt.Sprintf("%s:%d", aws.ToString(created.Endpoint), aws.ToInt32(created.Port)), login); err != nil {
		return fmt.Errorf("no table could be created; run this flight from a machine that the cluster's security group admits: %w", err)
	}
	return nil
}

// createGroup makes an empty group of the flight's name.
func (f *flight) createGroup(ctx context.Context, of database.GroupKind, family string) (database.Group, error) {
	group := database.Group{Kind: of, Region: f.region(), Name: f.name}
	_, err := f.product.CreateGroup(context.WithoutCancel(ctx), group, engine, family, "For stepup's first flight", map[string]string{flightTag: f.name})
	return group, err
}

// createLogicalGroup makes the cluster group that a blue/green deployment needs.
func (f *flight) createLogicalGroup(ctx context.Context, family string) error {
	group, err := f.createGroup(ctx, database.ClusterParameters, family)
	if err != nil {
		return err
	}
	if err := f.product.FillGroup(ctx, group, plan.Settings{{Name: "rds.logical_replication", Value: "1"}}, false); err != nil {
		return err
	}
	return sfn.Pause(ctx, workflow.NewGroupWait)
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
