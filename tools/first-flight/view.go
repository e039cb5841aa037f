package main

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// A view is how every cluster and deployment with one of the flight's names looked from some moment on.
type view struct {
	At          time.Time             `json:"at"`
	Clusters    []clusterView         `json:"clusters"`
	Deployments []database.Deployment `json:"deployments,omitempty"`
}

type clusterView struct {
	ID         string            `json:"id"`
	ResourceID string            `json:"resourceId"`
	Status     string            `json:"status"`
	Version    string            `json:"version"`
	Group      string            `json:"group"`
	Instances  []string          `json:"instances"`
	Tags       map[string]string `json:"tags"`
}

var (
	renamedSuffix = regexp.MustCompile(`^(-green-\w+|-old\d+|-upgraded-\w+)?$`)
	copySuffix    = regexp.MustCompile(`^-\w{8}$`)
)

// derived reports whether a cluster has the flight's name, or one that RDS or stepup makes of it.
func (f *flight) derived(id string) bool {
	before, after, found := strings.Cut(id, f.name)
	return found && (before == "" && renamedSuffix.MatchString(after) || before == api.CopyPrefix && copySuffix.MatchString(after))
}

func idIn(arn string) string {
	ref, _ := database.ParseARN(arn)
	return ref.ID
}

func (f *flight) region() string { return f.rds.Options().Region }

func (f *flight) view(ctx context.Context) (view, error) {
	v := view{At: time.Now().UTC()}
	deployments, err := f.product.Deployments(ctx, database.Database{Ref: database.Ref{Region: f.region()}})
	if err != nil {
		return v, err
	}
	v.Deployments = slices.DeleteFunc(deployments, func(d database.Deployment) bool { return !f.derived(idIn(d.Source)) })
	for pages := rds.NewDescribeDBClustersPaginator(f.rds, &rds.DescribeDBClustersInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return v, err
		}
		for _, c := range page.DBClusters {
			seen := clusterView{
				ID: aws.ToString(c.DBClusterIdentifier), ResourceID: aws.ToString(c.DbClusterResourceId), Status: aws.ToString(c.Status),
				Version: aws.ToString(c.EngineVersion), Group: aws.ToString(c.DBClusterParameterGroup), Tags: map[string]string{},
			}
			if !f.derived(seen.ID) {
				continue
			}
			for _, tag := range c.TagList {
				seen.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
			}
			for _, m := range c.DBClusterMembers {
				seen.Instances = append(seen.Instances, aws.ToString(m.DBInstanceIdentifier))
			}
			v.Clusters = append(v.Clusters, seen)
		}
	}
	f.noteGreens(v)
	return v, nil
}

func (v view) cluster(id string) (clusterView, bool) {
	if i := slices.IndexFunc(v.Clusters, func(c clusterView) bool { return c.ID == id }); i >= 0 {
		return v.Clusters[i], true
	}
	return clusterView{}, false
}

// noteView adds the present view to the record, if anything has changed.
func (f *flight) noteView(ctx context.Context, r *record) error {
	v, err := f.view(ctx)
	if err != nil {
		return err
	}
	if n := len(r.Views); n > 0 && reflect.DeepEqual(r.Views[n-1].Clusters, v.Clusters) && reflect.DeepEqual(r.Views[n-1].Deployments, v.Deployments) {
		return nil
	}
	r.Views = append(r.Views, v)
	for _, c := range v.Clusters {
		f.say("%s  %s %s on %s", v.At.Format(time.TimeOnly), c.ID, c.Status, c.Version)
	}
	return nil
}
