package rds

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/stepup-rds/stepup/internal/api"
)

// Alarms returns the state of each CloudWatch alarm, given by its ARN or by its name in region.
func (c *Client) Alarms(ctx context.Context, region string, alarms []string) ([]api.Alarm, error) {
	wanted, names := make([]arn.ARN, len(alarms)), map[string][]string{}
	for i, alarm := range alarms {
		wanted[i] = arn.ARN{Region: region, Resource: alarm}
		if parsed, err := arn.Parse(alarm); err == nil {
			parsed.Resource = strings.TrimPrefix(parsed.Resource, "alarm:")
			wanted[i] = parsed
		}
		names[wanted[i].Region] = append(names[wanted[i].Region], wanted[i].Resource)
	}
	listings := map[string]alarmListing{}
	for region, names := range names {
		listing := alarmListing{}
		// CloudWatch lists only the types that are asked for. Log alarms are the newest, and an
		// endpoint that does not know them refuses the whole call, so they get their own.
		if err := c.listAlarms(ctx, region, names, listing, types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm); err != nil {
			return nil, err
		}
		if names = slices.DeleteFunc(names, func(name string) bool { return listing[name].state != "" }); len(names) > 0 {
			if err := unless(Refused, c.listAlarms(ctx, region, names, listing, types.AlarmTypeLogAlarm)); err != nil {
				return nil, err
			}
		}
		listings[region] = listing
	}
	read := make([]api.Alarm, len(alarms))
	for i, w := range wanted {
		read[i] = api.Alarm{Name: alarms[i], Region: w.Region, State: api.AlarmMissing}
		// CloudWatch is asked by name, and answers for the caller's account whichever one the ARN has.
		if found, ok := listings[w.Region][w.Resource]; ok && (w.AccountID == "" || found.account == "" || w.AccountID == found.account) {
			read[i].State = string(found.state)
		}
	}
	return read, nil
}

// An alarmListing holds one region's alarms by name.
type alarmListing map[string]listedAlarm

type listedAlarm struct {
	account string
	state   types.StateValue
}

func (l alarmListing) add(name, alarmARN *string, state types.StateValue) {
	parsed, _ := arn.Parse(aws.ToString(alarmARN))
	l[aws.ToString(name)] = listedAlarm{parsed.AccountID, state}
}

func (c *Client) listAlarms(ctx context.Context, region string, names []string, into alarmListing, kinds ...types.AlarmType) error {
	api := cloudwatch.NewFromConfig(c.config, func(o *cloudwatch.Options) { o.Region = region })
	for pages := cloudwatch.NewDescribeAlarmsPaginator(api, &cloudwatch.DescribeAlarmsInput{AlarmNames: names, AlarmTypes: kinds}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, a := range page.MetricAlarms {
			into.add(a.AlarmName, a.AlarmArn, a.StateValue)
		}
		for _, a := range page.CompositeAlarms {
			into.add(a.AlarmName, a.AlarmArn, a.StateValue)
		}
		for _, a := range page.LogAlarms {
			into.add(a.AlarmName, a.AlarmArn, a.StateValue)
		}
	}
	return nil
}
