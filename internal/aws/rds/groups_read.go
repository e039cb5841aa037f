package rds

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Groups lists a region's groups of one kind, without their tags; or the one named, if which has a name.
func (c *Client) Groups(ctx context.Context, which database.Group) ([]plan.CarriedGroup, error) {
	api, name := c.in(which.Region), optional(which.Name)
	entry := func(name, arn, family *string) plan.CarriedGroup {
		group := database.Group{Kind: which.Kind, Region: which.Region, Name: aws.ToString(name)}
		return plan.CarriedGroup{Group: group, ARN: aws.ToString(arn), Family: aws.ToString(family)}
	}
	switch which.Kind {
	case database.ClusterParameters:
		input := &rds.DescribeDBClusterParameterGroupsInput{DBClusterParameterGroupName: name}
		return all(ctx, rds.NewDescribeDBClusterParameterGroupsPaginator(api, input), func(page *rds.DescribeDBClusterParameterGroupsOutput) (groups []plan.CarriedGroup) {
			for _, g := range page.DBClusterParameterGroups {
				groups = append(groups, entry(g.DBClusterParameterGroupName, g.DBClusterParameterGroupArn, g.DBParameterGroupFamily))
			}
			return groups
		})
	case database.InstanceParameters:
		input := &rds.DescribeDBParameterGroupsInput{DBParameterGroupName: name}
		return all(ctx, rds.NewDescribeDBParameterGroupsPaginator(api, input), func(page *rds.DescribeDBParameterGroupsOutput) (groups []plan.CarriedGroup) {
			for _, g := range page.DBParameterGroups {
				groups = append(groups, entry(g.DBParameterGroupName, g.DBParameterGroupArn, g.DBParameterGroupFamily))
			}
			return groups
		})
	case database.Options:
	}
	input := &rds.DescribeOptionGroupsInput{OptionGroupName: name}
	return all(ctx, rds.NewDescribeOptionGroupsPaginator(api, input), func(page *rds.DescribeOptionGroupsOutput) (groups []plan.CarriedGroup) {
		for _, g := range page.OptionGroupsList {
			groups = append(groups, entry(g.OptionGroupName, g.OptionGroupArn, g.MajorEngineVersion))
		}
		return groups
	})
}

// Group describes one group, without its tags.
func (c *Client) Group(ctx context.Context, group database.Group) (plan.CarriedGroup, error) {
	found, err := c.Groups(ctx, group)
	if err != nil {
		return plan.CarriedGroup{}, err
	} else if len(found) == 0 {
		return plan.CarriedGroup{}, fmt.Errorf("RDS does not list the group %s", group.Name)
	}
	return found[0], nil
}

// Tags returns a resource's tags.
func (c *Client) Tags(ctx context.Context, region, arn string) (map[string]string, error) {
	out, err := c.in(region).ListTagsForResource(ctx, &rds.ListTagsForResourceInput{ResourceName: &arn})
	if err != nil {
		return nil, err
	}
	return tagMap(out.TagList), nil
}

// Settings returns what the user has set in a group.
func (c *Client) Settings(ctx context.Context, group database.Group) (plan.Settings, error) {
	if group.Kind == database.Options {
		return c.options(ctx, group)
	}
	parameters, err := c.parameters(ctx, group, aws.String("user"))
	var settings plan.Settings
	for _, p := range parameters {
		if p.ParameterValue != nil && (p.Source == nil || *p.Source == "user") {
			settings = append(settings, plan.Setting{Name: aws.ToString(p.ParameterName), Value: *p.ParameterValue, Dynamic: isDynamic(p)})
		}
	}
	return sorted(settings), err
}

func (c *Client) parameters(ctx context.Context, group database.Group, source *string) ([]types.Parameter, error) {
	api := c.in(group.Region)
	if group.Kind == database.ClusterParameters {
		input := &rds.DescribeDBClusterParametersInput{DBClusterParameterGroupName: &group.Name, Source: source}
		return all(ctx, rds.NewDescribeDBClusterParametersPaginator(api, input),
			func(page *rds.DescribeDBClusterParametersOutput) []types.Parameter { return page.Parameters })
	}
	input := &rds.DescribeDBParametersInput{DBParameterGroupName: &group.Name, Source: source}
	return all(ctx, rds.NewDescribeDBParametersPaginator(api, input),
		func(page *rds.DescribeDBParametersOutput) []types.Parameter { return page.Parameters })
}

func (c *Client) options(ctx context.Context, group database.Group) (plan.Settings, error) {
	out, err := c.in(group.Region).DescribeOptionGroups(ctx, &rds.DescribeOptionGroupsInput{OptionGroupName: &group.Name})
	if err != nil {
		return nil, err
	}
	if len(out.OptionGroupsList) == 0 {
		return nil, fmt.Errorf("option group %s: %w", group.Name, errNotListed)
	}
	var settings plan.Settings
	for _, o := range out.OptionGroupsList[0].Options {
		option := plan.Setting{Name: aws.ToString(o.OptionName), Port: aws.ToInt32(o.Port), SecurityGroups: securityGroups(o.VpcSecurityGroupMemberships)}
		for _, s := range o.OptionSettings {
			if value := aws.ToString(s.Value); value != "" && value != aws.ToString(s.DefaultValue) {
				option.Nested = append(option.Nested, plan.Setting{Name: aws.ToString(s.Name), Value: value})
			}
		}
		option.Version, option.Nested = aws.ToString(o.OptionVersion), sorted(option.Nested)
		settings = append(settings, option)
	}
	return sorted(settings), nil
}

func sorted(settings plan.Settings) plan.Settings {
	slices.SortFunc(settings, func(a, b plan.Setting) int { return cmp.Compare(a.Name, b.Name) })
	return settings
}

// FamilyRules returns what a family accepts, without any group of it having to exist.
func (c *Client) FamilyRules(ctx context.Context, engine string, family plan.Family) (plan.FamilyRules, error) {
	if family.Kind == database.Options {
		return c.optionOffer(ctx, engine, family)
	}
	parameters, err := c.engineDefaults(ctx, family)
	if err == nil && len(parameters) > 0 {
		return parameterOffer(parameters), nil
	}
	// The family's default group says the same, but exists only once the account has used the family.
	rules, fallbackErr := c.GroupRules(ctx, database.Group{Kind: family.Kind, Region: family.Region, Name: "default." + family.Name})
	if fallbackErr != nil {
		return nil, cmp.Or(err, fallbackErr)
	}
	return rules, nil
}

// GroupRules returns what an existing parameter group accepts.
func (c *Client) GroupRules(ctx context.Context, group database.Group) (plan.FamilyRules, error) {
	parameters, err := c.parameters(ctx, group, nil)
	if err == nil && len(parameters) == 0 {
		err = fmt.Errorf("the parameters of %s: %w", group.Name, errNotListed)
	}
	return parameterOffer(parameters), err
}

func (c *Client) engineDefaults(ctx context.Context, family plan.Family) ([]types.Parameter, error) {
	api := c.in(family.Region)
	list := func(defaults *types.EngineDefaults) []types.Parameter {
		return cmp.Or(defaults, &types.EngineDefaults{}).Parameters
	}
	if family.Kind == database.ClusterParameters {
		input := &rds.DescribeEngineDefaultClusterParametersInput{DBParameterGroupFamily: &family.Name}
		return all(ctx, rds.NewDescribeEngineDefaultClusterParametersPaginator(api, input),
			func(page *rds.DescribeEngineDefaultClusterParametersOutput) []types.Parameter {
				return list(page.EngineDefaults)
			}, briefly)
	}
	input := &rds.DescribeEngineDefaultParametersInput{DBParameterGroupFamily: &family.Name}
	return all(ctx, rds.NewDescribeEngineDefaultParametersPaginator(api, input),
		func(page *rds.DescribeEngineDefaultParametersOutput) []types.Parameter {
			return list(page.EngineDefaults)
		}, briefly)
}

func parameterOffer(parameters []types.Parameter) plan.FamilyRules {
	rules := plan.FamilyRules{}
	for _, p := range parameters {
		r := rule(p.ParameterValue, p.AllowedValues, p.IsModifiable)
		r.Dynamic = isDynamic(p)
		rules[aws.ToString(p.ParameterName)] = r
	}
	return rules
}

func isDynamic(p types.Parameter) bool { return aws.ToString(p.ApplyType) == "dynamic" }

func rule(value, allowed *string, modifiable *bool) plan.Rule {
	return plan.Rule{Default: aws.ToString(value), Allowed: aws.ToString(allowed), Modifiable: modifiable == nil || *modifiable}
}

func (c *Client) optionOffer(ctx context.Context, engine string, family plan.Family) (plan.FamilyRules, error) {
	input := &rds.DescribeOptionGroupOptionsInput{EngineName: &engine, MajorEngineVersion: &family.Name}
	options, err := all(ctx, rds.NewDescribeOptionGroupOptionsPaginator(c.in(family.Region), input),
		func(page *rds.DescribeOptionGroupOptionsOutput) []types.OptionGroupOption {
			return page.OptionGroupOptions
		}, briefly)
	if err != nil {
		return nil, err
	}
	rules := plan.FamilyRules{}
	for _, o := range options {
		option := plan.Rule{Modifiable: true, Nested: plan.FamilyRules{}}
		for _, s := range o.OptionGroupOptionSettings {
			option.Nested[aws.ToString(s.SettingName)] = rule(s.DefaultValue, s.AllowedValues, s.IsModifiable)
		}
		for _, v := range o.OptionGroupOptionVersions {
			option.Versions = append(option.Versions, aws.ToString(v.Version))
		}
		rules[aws.ToString(o.Name)] = option
	}
	return rules, nil
}
