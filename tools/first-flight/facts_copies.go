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

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

var cronSwitch = question{"behaviour.cronSwitchable", "Is cron.launch_active_jobs offered and modifiable?", inquiry.cron}

var rehearsalQuestions = []question{
	{"timing.create", "How long does a clone take to become available?", inquiry.cloneTime},
	{"", "Which cluster groups does the clone have, in turn?", inquiry.cloneGroups},
	{"timing.major", "How long does the major take on the clone?", inquiry.cloneUpgrade},
	cronSwitch,
}

var greenQuestions = []question{
	{"", "Does green get the deployment's tags?", inquiry.greenTagged},
	{"behaviour.greenKeepsTags", "Does it still have them after the switchover?", inquiry.tagsKept},
	{"", "Did the grants that need aws:ViaAWSService let the stack build green and switch over?", inquiry.grants},
	{"behaviour.provisioningFails", "Which statuses does the deployment show?", inquiry.deploymentStatuses},
	{"", "Which cluster groups does green have, in turn, when stepup names one?", inquiry.greenGroups},
	cronSwitch,
}

var errNoCopy = errors.New("RDS never showed that cluster")

func isClone(c clusterView) bool { return strings.HasPrefix(c.ID, api.CopyPrefix) }
func isGreen(c clusterView) bool { return database.NamedGreen(database.Ref{ID: c.ID}) }

// history returns each view of the clusters that fit, and when it was taken.
func (q inquiry) history(fits func(clusterView) bool) (seen []clusterView, at []time.Time, err error) {
	for _, v := range q.Views {
		if i := slices.IndexFunc(v.Clusters, fits); i >= 0 {
			seen, at = append(seen, v.Clusters[i]), append(at, v.At)
		}
	}
	if len(seen) == 0 {
		err = errNoCopy
	}
	return seen, at, err
}

func (q inquiry) groupsOf(fits func(clusterView) bool) (string, error) {
	seen, _, err := q.history(fits)
	var groups []string
	for _, c := range seen {
		groups = append(groups, c.Group)
	}
	return strings.Join(slices.Compact(groups), ", "), err
}

func (q inquiry) cloneGroups(context.Context) (string, error) { return q.groupsOf(isClone) }
func (q inquiry) greenGroups(context.Context) (string, error) { return q.groupsOf(isGreen) }

func (q inquiry) cloneTime(context.Context) (string, error) {
	seen, at, _ := q.history(isClone)
	if i := slices.IndexFunc(seen, func(c clusterView) bool { return c.Status == database.Available }); i >= 0 {
		return about(at[i].Sub(at[0])), nil
	}
	return "", errUnseen
}

func (q inquiry) cloneUpgrade(context.Context) (string, error) {
	if r := q.Result.Rehearsal; r != nil && r.Passed && len(r.Hops) > 0 {
		return about(time.Duration(r.Hops[0].OutageSeconds) * time.Second), nil
	}
	return "", errUnseen
}

// family returns the parameter group family of one of the route's versions.
func (q inquiry) family(ctx context.Context, version string) (string, error) {
	versions, err := q.versions(ctx, &rds.DescribeDBEngineVersionsInput{Engine: new(engine), EngineVersion: &version})
	if len(versions) == 0 {
		return "", errors.Join(err, fmt.Errorf("RDS does not list %s", version))
	}
	return aws.ToString(versions[0].DBParameterGroupFamily), nil
}

func (q inquiry) cron(ctx context.Context) (string, error) {
	family, err := q.family(ctx, q.Route.To)
	if err != nil {
		return "", err
	}
	var answers []string
	for _, of := range []database.GroupKind{database.ClusterParameters, database.InstanceParameters} {
		rules, err := q.product.FamilyRules(ctx, engine, plan.Family{Kind: of, Region: q.region(), Name: family})
		if err != nil {
			return "", err
		}
		rule, offered := rules["cron.launch_active_jobs"]
		answers = append(answers, fmt.Sprintf("offered: %s, modifiable: %s, in a %s of %s", yesOrNo(offered), yesOrNo(rule.Modifiable), of, family))
	}
	return strings.Join(answers, "; "), nil
}

func hasGreenTag(c clusterView) bool { return c.Tags[api.GreenTag] != "" }

func (q inquiry) greenTagged(context.Context) (string, error) {
	seen, _, err := q.history(isGreen)
	return yesOrNo(slices.ContainsFunc(seen, hasGreenTag)), err
}

// switched reports whether a green was seen under production's name.
func (q inquiry) switched() (production clusterView, _ bool) {
	seen, _, err := q.history(func(c clusterView) bool { return c.ID == q.name && c.Version == q.Route.To })
	if err != nil {
		return production, false
	}
	return seen[len(seen)-1], true
}

func (q inquiry) tagsKept(context.Context) (string, error) {
	if production, switched := q.switched(); switched {
		return yesOrNo(hasGreenTag(production)), nil
	}
	return "", errUnseen
}

// finding returns the summary of the upgrade's first finding with that code and those words.
func (q inquiry) finding(code api.Code, words string) (summary string, found bool) {
	for _, f := range q.Result.Findings {
		if f.Code == code && strings.Contains(f.Summary, words) {
			return f.Summary, true
		}
	}
	return "", false
}

func (q inquiry) grants(context.Context) (string, error) {
	if summary, denied := q.finding(api.AccessDenied, ""); denied {
		return "no, a call was denied: " + summary, nil
	}
	if _, switched := q.switched(); switched {
		return "yes", nil
	}
	return "", fmt.Errorf("%w; see the deployment's details in the record, where RDS may report a denial", errUnseen)
}

func (q inquiry) deploymentStatuses(context.Context) (string, error) {
	var statuses []string
	for _, v := range q.Views {
		for _, d := range v.Deployments {
			statuses = append(statuses, d.Status)
		}
	}
	if len(statuses) == 0 {
		return "", errUnseen
	}
	return strings.Join(slices.Compact(statuses), ", "), nil
}
