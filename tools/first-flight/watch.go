package main

import (
	"context"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"
)

// A sighting is how the cluster and its instance looked from some moment on.
type sighting struct {
	At       time.Time `json:"at"`
	Cluster  node      `json:"cluster"`
	Instance node      `json:"instance"`
}

type node struct {
	Status  string `json:"status"`
	Version string `json:"version"`
	Pending string `json:"pending,omitempty"`
}

// watch notes each change in the cluster until the execution has closed.
func (f *flight) watch(ctx context.Context, execution string, r *record) error {
	var last sighting
	started := time.Now()
	return until(ctx, func() (bool, error) {
		running, err := f.stack.Running(ctx, execution)
		if errors.As(err, new(*types.ExecutionDoesNotExist)) && time.Since(started) < time.Minute {
			return false, nil // Step Functions is eventually consistent
		} else if err != nil {
			return false, err
		}
		if f.kind != inPlace {
			return !running, f.noteView(ctx, r)
		}
		seen, err := f.look(ctx)
		if err == nil && (seen.Cluster != last.Cluster || seen.Instance != last.Instance) {
			last, r.Timeline = seen, append(r.Timeline, seen)
			f.say("%s  cluster %s on %s, instance %s on %s", seen.At.Format(time.TimeOnly),
				seen.Cluster.Status, seen.Cluster.Version, seen.Instance.Status, seen.Instance.Version)
		}
		return !running, err
	})
}

func (f *flight) look(ctx context.Context) (sighting, error) {
	cluster, err := f.cluster(ctx)
	if err != nil {
		return sighting{}, err
	}
	seen := sighting{At: time.Now().UTC(), Cluster: node{Status: aws.ToString(cluster.Status), Version: aws.ToString(cluster.EngineVersion)}}
	if pending := cluster.PendingModifiedValues; pending != nil {
		seen.Cluster.Pending = aws.ToString(pending.EngineVersion)
	}
	described, err := f.rds.DescribeDBInstances(ctx, &rds.DescribeDBInstancesInput{DBInstanceIdentifier: f.instanceName()})
	if err != nil {
		return sighting{}, err
	}
	for _, instance := range described.DBInstances {
		seen.Instance = node{Status: aws.ToString(instance.DBInstanceStatus), Version: aws.ToString(instance.EngineVersion)}
		if pending := instance.PendingModifiedValues; pending != nil {
			seen.Instance.Pending = aws.ToString(pending.EngineVersion)
		}
	}
	return seen, nil
}
