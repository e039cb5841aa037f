package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	client "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// A deletion is one call that removes something of the flight's.
type deletion func(context.Context) error

func (f *flight) deleteCommand() string {
	return "AWS_REGION=" + f.region() + " make first-flight FLIGHT_FLAGS=-delete=" + f.name
}

// removeLeftover does not take a flight that is elsewhere, or mistyped, for one that is gone.
func (f *flight) removeLeftover(ctx context.Context) error {
	if next, err := f.nextDeletions(ctx); err == nil && len(next) == 0 {
		return fmt.Errorf("this account has nothing of %s in %s, so nothing was deleted: check the name, AWS_REGION and your profile", f.name, f.region())
	}
	return f.remove(ctx)
}

func (f *flight) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	f.say("Deleting %s. This takes some minutes.", f.name)
	err := until(ctx, func() (bool, error) {
		next, err := f.nextDeletions(ctx)
		failures := []error{err}
		for _, call := range next {
			failures = append(failures, call(ctx))
		}
		return err == nil && len(next) == 0, errors.Join(slices.DeleteFunc(failures, func(err error) bool {
			return err == nil || client.Classify(err) == client.Busy || client.Classify(err) == client.NotFound // it is still at work, or has just gone
		})...)
	})
	if err != nil {
		return fmt.Errorf("%s was not deleted, and may still cost money: %w\nTo try again: %s", f.name, err, f.deleteCommand())
	}
	f.say("Nothing of %s is left.", f.name)
	return nil
}

// nextDeletions returns those of the deployments, else of the clusters, else of the snapshots and groups.
func (f *flight) nextDeletions(ctx context.Context) (next []deletion, _ error) {
	v, err := f.view(ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(v.Deployments, func(d database.Deployment) bool { return d.Status == "SWITCHOVER_IN_PROGRESS" }) {
		return []deletion{func(context.Context) error { return nil }}, nil // the names are moving, so it looks again
	}
	if err := f.checkOwnership(v); err != nil {
		return nil, err
	}
	for _, d := range v.Deployments {
		next = append(next, func(ctx context.Context) error {
			if d.Switched() || d.Status == "DELETING" {
				_, err := f.product.ForgetDeployment(ctx, d.Region, d.ID)
				return err
			}
			return f.product.DeleteDeployment(ctx, d.Region, d.ID)
		})
	}
	if len(next) > 0 {
		return next, nil
	}
	for _, c := range v.Clusters {
		target := database.Ref{Kind: database.KindCluster, Region: f.region(), ID: c.ID}
		if len(c.Instances) > 0 {
			target.Kind, target.ID = database.KindInstance, c.Instances[0]
		}
		next = append(next, func(ctx context.Context) error { return f.product.Delete(ctx, target, true) })
	}
	if len(next) > 0 {
		return next, nil
	}
	snapshots, snapshotsErr := f.snapshotDeletions(ctx)
	groups, groupsErr := f.groupDeletions(ctx)
	return append(snapshots, groups...), errors.Join(snapshotsErr, groupsErr)
}

// snapshotDeletions covers both stepup's snapshots and those that RDS takes before a major, which outlive their clusters.
func (f *flight) snapshotDeletions(ctx context.Context) (next []deletion, _ error) {
	for pages := rds.NewDescribeDBClusterSnapshotsPaginator(f.rds, &rds.DescribeDBClusterSnapshotsInput{SnapshotType: new("manual")}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, s := range page.DBClusterSnapshots {
			if f.derived(aws.ToString(s.DBClusterIdentifier)) {
				next = append(next, func(ctx context.Context) error {
					_, err := f.rds.DeleteDBClusterSnapshot(ctx, &rds.DeleteDBClusterSnapshotInput{DBClusterSnapshotIdentifier: s.DBClusterSnapshotIdentifier})
					return err
				})
			}
		}
	}
	return next, nil
}

func (f *flight) groupDeletions(ctx context.Context) (next []deletion, _ error) {
	for _, of := range []database.GroupKind{database.ClusterParameters, database.InstanceParameters} {
		groups, err := f.product.Groups(ctx, database.Group{Kind: of, Region: f.region()})
		if err != nil {
			return nil, err
		}
		for _, g := range groups {
			if !strings.HasPrefix(g.Group.Name, plan.Prefix) {
				continue
			}
			tags, err := f.product.Tags(ctx, f.region(), g.ARN)
			if err != nil {
				return nil, err
			}
			if tags[flightTag] == f.name || idIn(tags["stepup:database"]) == f.name {
				next = append(next, func(ctx context.Context) error { return f.deleteGroup(ctx, g.Group) })
			}
		}
	}
	return next, nil
}

func (f *flight) deleteGroup(ctx context.Context, g database.Group) (err error) {
	if g.Kind == database.ClusterParameters {
		_, err = f.rds.DeleteDBClusterParameterGroup(ctx, &rds.DeleteDBClusterParameterGroupInput{DBClusterParameterGroupName: &g.Name})
	} else {
		_, err = f.rds.DeleteDBParameterGroup(ctx, &rds.DeleteDBParameterGroupInput{DBParameterGroupName: &g.Name})
	}
	return err
}
