package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/api"
	client "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
)

var inPlaceQuestions = []question{
	{"timing.startLag", "How long after the call does the cluster stop looking idle?", inquiry.startLag},
	{"timing.instanceLag", "How long after its cluster is the instance done?", inquiry.instanceLag},
	{"behaviour.upgradingStatus", "Which statuses does the cluster show?", inquiry.statuses},
	{"behaviour.clustersHidePending", "Does a cluster show its pending version?", inquiry.showsPending},
	{"behaviour.pendingClearsAtStart", "Is the version still pending during the upgrade?", inquiry.staysPending},
	{"behaviour.eventsNewestFirst", "Which events does the cluster have, in the order listed?", inquiry.events},
	{"behaviour.logNamesInSeconds", "Which upgrade logs does the writer have?", inquiry.logs},
	{"behaviour.majorMatchesNothing", "How many versions does a bare major match?", inquiry.bareMajor},
	{"behaviour.vanishedListed", "Is Aurora PostgreSQL 10.14 listed with IncludeAll?", inquiry.vanished},
	{"behaviour.deprecatedTargets", "How many targets are deprecated, without and with IncludeAll?", inquiry.deprecatedTargets},
	{"behaviour.auroraMajorNumber", "What does Aurora MySQL 3 give as its major?", inquiry.mysqlMajor},
	{"behaviour.repeatAccepted", "Is the call accepted again after it has succeeded?", inquiry.repeat}, // last: it writes
}

// sinceCall returns the sightings after the call that started the upgrade, and when that was.
func (q inquiry) sinceCall() (seen []sighting, called time.Time) {
	for _, step := range q.Result.Steps {
		if step.Action == api.UpgradeMember && !step.StartedAt.IsZero() {
			return slices.DeleteFunc(slices.Clone(q.Timeline), func(s sighting) bool { return s.At.Before(step.StartedAt) }), step.StartedAt
		}
	}
	return nil, time.Time{}
}

func (q inquiry) first(fits func(sighting) bool) (sighting, error) {
	seen, _ := q.sinceCall()
	if i := slices.IndexFunc(seen, fits); i >= 0 {
		return seen[i], nil
	}
	return sighting{}, errUnseen
}

func busy(s sighting) bool { return s.Cluster.Status != database.Available }

func (q inquiry) startLag(context.Context) (string, error) {
	_, called := q.sinceCall()
	began, err := q.first(busy)
	return about(began.At.Sub(called)), err
}

func (q inquiry) instanceLag(context.Context) (string, error) {
	done := node{Status: database.Available, Version: q.Route.To}
	cluster, clusterErr := q.first(func(s sighting) bool { return s.Cluster == done })
	instance, instanceErr := q.first(func(s sighting) bool { return s.Instance == done })
	return about(instance.At.Sub(cluster.At)), errors.Join(clusterErr, instanceErr)
}

func (q inquiry) statuses(context.Context) (string, error) {
	var statuses []string
	for _, s := range q.Timeline {
		statuses = append(statuses, s.Cluster.Status)
	}
	return strings.Join(slices.Compact(statuses), ", "), nil
}

func (q inquiry) showsPending(context.Context) (string, error) {
	_, err := q.first(busy)
	return yesOrNo(slices.ContainsFunc(q.Timeline, func(s sighting) bool { return s.Cluster.Pending != "" })), err
}

func (q inquiry) staysPending(context.Context) (string, error) {
	began, err := q.first(busy)
	return yesOrNo(began.Cluster.Pending != "" || began.Instance.Pending != ""), err
}

func (q inquiry) events(ctx context.Context) (string, error) {
	var lines []string
	input := &rds.DescribeEventsInput{SourceType: types.SourceTypeDbCluster, SourceIdentifier: &q.name, Duration: new(int32(patience.Minutes()))}
	for pages := rds.NewDescribeEventsPaginator(q.rds, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", err
		}
		for _, event := range page.Events {
			lines = append(lines, aws.ToTime(event.Date).Format(time.TimeOnly)+" "+aws.ToString(event.Message))
		}
	}
	return fmt.Sprintf("%q", lines), nil
}

func (q inquiry) logs(ctx context.Context) (string, error) {
	var names []string
	input := &rds.DescribeDBLogFilesInput{DBInstanceIdentifier: q.instanceName(), FilenameContains: new("upgrade")}
	for pages := rds.NewDescribeDBLogFilesPaginator(q.rds, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", err
		}
		for _, file := range page.DescribeDBLogFiles {
			names = append(names, aws.ToString(file.LogFileName))
		}
	}
	return fmt.Sprintf("%q", names), nil
}

func (q inquiry) bareMajor(ctx context.Context) (string, error) {
	major, _, _ := strings.Cut(q.Route.From, ".")
	versions, err := q.versions(ctx, &rds.DescribeDBEngineVersionsInput{Engine: new(engine), EngineVersion: &major})
	return fmt.Sprint(len(versions)), err
}

func (q inquiry) vanished(ctx context.Context) (string, error) {
	versions, err := q.versions(ctx, &rds.DescribeDBEngineVersionsInput{Engine: new(engine), EngineVersion: new("10.14"), IncludeAll: new(true)})
	return yesOrNo(len(versions) > 0), err
}

func (q inquiry) deprecatedTargets(ctx context.Context) (string, error) {
	plain, plainErr := q.versions(ctx, &rds.DescribeDBEngineVersionsInput{Engine: new(engine)})
	all, allErr := q.versions(ctx, &rds.DescribeDBEngineVersionsInput{Engine: new(engine), IncludeAll: new(true)})
	deprecated := map[string]bool{}
	for _, v := range all {
		deprecated[aws.ToString(v.EngineVersion)] = aws.ToString(v.Status) == "deprecated"
	}
	count := func(versions []types.DBEngineVersion) (n int) {
		for _, v := range versions {
			for _, target := range v.ValidUpgradeTarget {
				if deprecated[aws.ToString(target.EngineVersion)] {
					n++
				}
			}
		}
		return n
	}
	return fmt.Sprintf("%d and %d", count(plain), count(all)), errors.Join(plainErr, allErr)
}

func (q inquiry) mysqlMajor(ctx context.Context) (string, error) {
	versions, err := q.versions(ctx, &rds.DescribeDBEngineVersionsInput{Engine: new("aurora-mysql")})
	for _, v := range versions {
		if strings.Contains(aws.ToString(v.EngineVersion), "mysql_aurora.3.") {
			return aws.ToString(v.MajorEngineVersion), nil
		}
	}
	return "it is not offered", err
}

func (q inquiry) repeat(ctx context.Context) (string, error) {
	if q.Result.Outcome != api.Upgraded {
		return "", errUnseen
	}
	_, err := q.rds.ModifyDBCluster(ctx, &rds.ModifyDBClusterInput{
		DBClusterIdentifier: &q.name, EngineVersion: &q.Route.To, AllowMajorVersionUpgrade: new(true), ApplyImmediately: new(true),
	})
	if strings.HasPrefix(client.Code(err), "Invalid") {
		return "no: " + client.Explain(err), nil
	}
	return "yes", err
}
