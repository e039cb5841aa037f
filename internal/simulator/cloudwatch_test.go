package simulator_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
)

func (w world) cloudWatch() *cloudwatch.Client {
	o := w.Options()
	return cloudwatch.New(cloudwatch.Options{
		Region: o.Region, BaseEndpoint: o.BaseEndpoint, HTTPClient: w.sim, Retryer: aws.NopRetryer{}, Credentials: o.Credentials,
	})
}

func (w world) alarms(input cloudwatch.DescribeAlarmsInput) (states []string) {
	for pages := cloudwatch.NewDescribeAlarmsPaginator(w.cloudWatch(), &input); pages.HasMorePages(); {
		page := must(pages.NextPage(w.t.Context()))
		for _, a := range page.MetricAlarms {
			states = append(states, *a.AlarmName+" "+string(a.StateValue))
		}
		for _, a := range page.CompositeAlarms {
			states = append(states, *a.AlarmName+" "+string(a.StateValue))
		}
	}
	return states
}

func TestAlarms(t *testing.T) {
	w := newWorld(t, `
alarms: [{name: errors}, {name: health, composite: true, state: ALARM}, {name: lag, region: us-west-2}]
happenings: [{alarm: errors, after: 5m}]
behaviour: {pageSize: 1}`)
	named := cloudwatch.DescribeAlarmsInput{AlarmNames: []string{"errors", "health", "lag", "unknown"}}
	equal(t, w.alarms(named), []string{"errors OK"})
	equal(t, w.in(west).alarms(named), []string{"lag OK"})

	w.wait(5 * time.Minute)
	named.AlarmTypes = []types.AlarmType{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm}
	equal(t, w.alarms(named), []string{"errors ALARM", "health ALARM"})
	equal(t, w.sim.Calls()[0].Params.Get("AlarmNames.member.2"), "health")
}

func TestFreeStorage(t *testing.T) {
	w := newWorld(t, `
instances: [{id: app, engine: postgres, version: "15.10", freeStorage: 1.5}]
faults: {calls: [{kind: access-denied, action: GetMetricStatistics, skip: 2}]}`)
	read := func(id string) (*cloudwatch.GetMetricStatisticsOutput, error) {
		return w.cloudWatch().GetMetricStatistics(t.Context(), &cloudwatch.GetMetricStatisticsInput{
			Namespace: new("AWS/RDS"), MetricName: new("FreeStorageSpace"), Period: new(int32(300)),
			Dimensions: []types.Dimension{{Name: new("DBInstanceIdentifier"), Value: &id}},
			StartTime:  new(start.Add(-time.Hour)), EndTime: &start, Statistics: []types.Statistic{types.StatisticMinimum},
		})
	}
	equal(t, *must(read("app")).Datapoints[0].Minimum, 1.5*(1<<30))
	equal(t, len(must(read("unknown")).Datapoints), 0)
	w.refused(errOf(read("app")), "AccessDenied", "cloudwatch:GetMetricStatistics")
	equal(t, w.sim.Calls()[0].Write, false)
}
