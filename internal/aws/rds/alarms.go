package rds

import (
	"cmp"
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/stepup-rds/stepup/internal/api"
)

// Alarms returns the state of each CloudWatch alarm, given by its ARN or by its name in region.
func (c *Client) Alarms(ctx context.Context, region string, alarms []string) ([]api.Alarm, error) {
	type place struct{ region, name string }
	places, names := make([]place, len(alarms)), map[string][]string{}
	for i, alarm := range alarms {
		places[i] = place{region, alarm}
		if parsed, err := arn.Parse(alarm); err == nil {
			places[i] = place{parsed.Region, strings.TrimPrefix(parsed.Resource, "alarm:")}
		}
		names[places[i].region] = append(names[places[i].region], places[i].name)
	}
	states := map[place]types.StateValue{}
	for region, names := range names {
		api := cloudwatch.NewFromConfig(c.config, func(o *cloudwatch.Options) { o.Region = region })
		// Composite alarms are left out unless they are asked for.
		input := &cloudwatch.DescribeAlarmsInput{AlarmNames: names, AlarmTypes: []types.AlarmType{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm}}
		for pages := cloudwatch.NewDescribeAlarmsPaginator(api, input); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			for _, alarm := range page.MetricAlarms {
				states[place{region, aws.ToString(alarm.AlarmName)}] = alarm.StateValue
			}
			for _, alarm := range page.CompositeAlarms {
				states[place{region, aws.ToString(alarm.AlarmName)}] = alarm.StateValue
			}
		}
	}
	read := make([]api.Alarm, len(alarms))
	for i, alarm := range alarms {
		read[i] = api.Alarm{Name: alarm, State: cmp.Or(string(states[places[i]]), api.AlarmMissing)}
	}
	return read, nil
}
