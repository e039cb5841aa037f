package rds

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// CreateGroup creates an empty group and returns its ARN.
func (c *Client) CreateGroup(ctx context.Context, group database.Group, engine, family, description string, tags map[string]string) (string, error) {
	api := c.in(group.Region)
	switch group.Kind {
	case database.ClusterParameters:
		out, err := api.CreateDBClusterParameterGroup(ctx, &rds.CreateDBClusterParameterGroupInput{
			DBClusterParameterGroupName: &group.Name, DBParameterGroupFamily: &family, Description: &description, Tags: tagList(tags),
		})
		if err != nil || out.DBClusterParameterGroup == nil {
			return "", err
		}
		return aws.ToString(out.DBClusterParameterGroup.DBClusterParameterGroupArn), nil
	case database.InstanceParameters:
		out, err := api.CreateDBParameterGroup(ctx, &rds.CreateDBParameterGroupInput{
			DBParameterGroupName: &group.Name, DBParameterGroupFamily: &family, Description: &description, Tags: tagList(tags),
		})
		if err != nil || out.DBParameterGroup == nil {
			return "", err
		}
		return aws.ToString(out.DBParameterGroup.DBParameterGroupArn), nil
	case database.Options:
	}
	out, err := api.CreateOptionGroup(ctx, &rds.CreateOptionGroupInput{
		OptionGroupName: &group.Name, EngineName: &engine, MajorEngineVersion: &family, OptionGroupDescription: &description, Tags: tagList(tags),
	})
	if err != nil || out.OptionGroup == nil {
		return "", err
	}
	return aws.ToString(out.OptionGroup.OptionGroupArn), nil
}

// FillGroup writes settings into a group. Doing so twice is harmless. Dynamic parameters are
// applied immediately if that is asked for, and everything else at the next reboot.
func (c *Client) FillGroup(ctx context.Context, group database.Group, settings plan.Settings, immediately bool) error {
	api := c.in(group.Region)
	for _, batch := range batches(settings) {
		var err error
		switch group.Kind {
		case database.ClusterParameters:
			_, err = api.ModifyDBClusterParameterGroup(ctx, &rds.ModifyDBClusterParameterGroupInput{DBClusterParameterGroupName: &group.Name, Parameters: parameterList(batch, immediately)})
		case database.InstanceParameters:
			_, err = api.ModifyDBParameterGroup(ctx, &rds.ModifyDBParameterGroupInput{DBParameterGroupName: &group.Name, Parameters: parameterList(batch, immediately)})
		case database.Options:
			_, err = api.ModifyOptionGroup(ctx, &rds.ModifyOptionGroupInput{OptionGroupName: &group.Name, OptionsToInclude: optionList(batch), ApplyImmediately: aws.Bool(true)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func parameterList(settings plan.Settings, immediately bool) []types.Parameter {
	list := make([]types.Parameter, len(settings))
	for i, s := range settings {
		list[i] = types.Parameter{ParameterName: &s.Name, ParameterValue: &s.Value, ApplyMethod: types.ApplyMethodPendingReboot}
		if immediately && s.Dynamic {
			list[i].ApplyMethod = types.ApplyMethodImmediate
		}
	}
	return list
}

func optionList(settings plan.Settings) []types.OptionConfiguration {
	list := make([]types.OptionConfiguration, len(settings))
	for i, s := range settings {
		list[i] = types.OptionConfiguration{OptionName: &s.Name, OptionVersion: optional(s.Version), VpcSecurityGroupMemberships: s.SecurityGroups}
		if s.Port != 0 {
			list[i].Port = &s.Port
		}
		for _, nested := range s.Nested {
			list[i].OptionSettings = append(list[i].OptionSettings, types.OptionSetting{Name: &nested.Name, Value: &nested.Value})
		}
	}
	return list
}

// Tag sets tags on something that stepup created.
func (c *Client) Tag(ctx context.Context, region, arn string, tags map[string]string) error {
	_, err := c.in(region).AddTagsToResource(ctx, &rds.AddTagsToResourceInput{ResourceName: &arn, Tags: tagList(tags)})
	return err
}

func tagList(tags map[string]string) []types.Tag {
	var list []types.Tag
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, types.Tag{Key: &key, Value: aws.String(tags[key])})
	}
	return list
}
