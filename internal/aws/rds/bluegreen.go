package rds

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Deployments lists the blue/green deployments wherever a database's primary is, or may have been.
func (c *Client) Deployments(ctx context.Context, db database.Database) ([]database.Deployment, error) {
	regions := []string{db.Region}
	if db.Kind == database.KindGlobal {
		regions = db.Regions()
	}
	var deployments []database.Deployment
	for _, region := range regions {
		described, err := all(ctx, rds.NewDescribeBlueGreenDeploymentsPaginator(c.in(region), &rds.DescribeBlueGreenDeploymentsInput{}),
			func(page *rds.DescribeBlueGreenDeploymentsOutput) []types.BlueGreenDeployment {
				return page.BlueGreenDeployments
			})
		if err != nil {
			return nil, err
		}
		for _, d := range described {
			deployments = append(deployments, deployment(region, d))
		}
	}
	return deployments, nil
}

func deployment(region string, described types.BlueGreenDeployment) database.Deployment {
	d := database.Deployment{
		ID: aws.ToString(described.BlueGreenDeploymentIdentifier), Name: aws.ToString(described.BlueGreenDeploymentName),
		Status: aws.ToString(described.Status), Details: aws.ToString(described.StatusDetails),
		Source: aws.ToString(described.Source), Target: aws.ToString(described.Target), Members: map[string]string{}, Region: region,
	}
	for _, pair := range described.SwitchoverDetails {
		d.Members[aws.ToString(pair.SourceMember)] = aws.ToString(pair.TargetMember)
	}
	for _, task := range described.Tasks {
		if aws.ToString(task.Name) == "DB_ENGINE_VERSION_UPGRADE" {
			d.Upgrade = aws.ToString(task.Status)
		}
	}
	return d
}

// CreateDeployment starts building green. Its name makes the call safe to repeat.
func (c *Client) CreateDeployment(ctx context.Context, blue database.Ref, name string, change Change, tags map[string]string) error {
	_, err := c.in(blue.Region).CreateBlueGreenDeployment(ctx, &rds.CreateBlueGreenDeploymentInput{
		BlueGreenDeploymentName: &name, Source: &blue.ARN, TargetEngineVersion: optional(change.Version), Tags: tagList(tags),
		TargetDBClusterParameterGroupName: optional(change.Groups[database.ClusterParameters]),
		TargetDBParameterGroupName:        optional(change.Groups[database.InstanceParameters]),
	})
	return unless(Exists, err)
}

// SwitchOver asks for the switchover, exactly once.
func (c *Client) SwitchOver(ctx context.Context, region, id string, timeout time.Duration) error {
	_, err := c.in(region).SwitchoverBlueGreenDeployment(ctx, &rds.SwitchoverBlueGreenDeploymentInput{
		BlueGreenDeploymentIdentifier: &id, SwitchoverTimeout: aws.Int32(int32(timeout.Seconds())),
	}, once)
	return err
}

// DeleteDeployment deletes a deployment with its green. RDS refuses that once green has become production.
func (c *Client) DeleteDeployment(ctx context.Context, region, id string) error {
	_, err := c.in(region).DeleteBlueGreenDeployment(ctx, &rds.DeleteBlueGreenDeploymentInput{BlueGreenDeploymentIdentifier: &id, DeleteTarget: aws.Bool(true)})
	return unless(NotFound, err)
}

// Unprotect lifts a cluster's or an instance's deletion protection, and applies nothing that is queued.
func (c *Client) Unprotect(ctx context.Context, target database.Ref) error {
	var err error
	if api, no := c.in(target.Region), aws.Bool(false); target.Kind == database.KindCluster {
		_, err = api.ModifyDBCluster(ctx, &rds.ModifyDBClusterInput{DBClusterIdentifier: &target.ID, DeletionProtection: no})
	} else {
		_, err = api.ModifyDBInstance(ctx, &rds.ModifyDBInstanceInput{DBInstanceIdentifier: &target.ID, DeletionProtection: no})
	}
	return err
}

// greenOf reports whether a listed replica is the green of a blue/green deployment, which RDS lists
// like any other, and whether that deployment is stepup's.
func (c *Client) greenOf(ctx context.Context, db database.Database, source, replica database.Ref) (green, ours bool, err error) {
	if !database.NamedGreen(replica) {
		return false, false, nil
	}
	deployments, err := c.Deployments(ctx, db)
	if err != nil && Classify(err).Transient() {
		return false, false, err
	}
	i := slices.IndexFunc(deployments, func(d database.Deployment) bool {
		if d.Source != db.ARN || d.Status == "SWITCHOVER_COMPLETED" {
			return false
		}
		// A replica of the user's may have such a name too, so RDS's pairing counts once there is one.
		if paired, ok := database.ParseARN(d.Members[source.ARN]); ok {
			return paired.ID == replica.ID
		}
		return true
	})
	return i >= 0, i >= 0 && strings.HasPrefix(deployments[i].Name, plan.Prefix), nil
}
