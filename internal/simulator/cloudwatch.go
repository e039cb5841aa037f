package simulator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"
)

// An Alarm is a CloudWatch alarm.
type Alarm struct {
	Name   string `json:"name"`
	Region string `json:"region,omitempty"`
	// State is OK (the default), ALARM or INSUFFICIENT_DATA.
	State  string `json:"state,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Composite and log alarms are listed only for a caller that asks for their type.
	Composite bool `json:"composite,omitempty"`
	Log       bool `json:"log,omitempty"`
}

var alarmStates = []string{"OK", "ALARM", "INSUFFICIENT_DATA"}

var cloudWatchActions = map[string]handler{
	"DescribeAlarms":      (*RDS).describeAlarms,
	"GetMetricStatistics": (*RDS).getMetricStatistics,
}

type alarm struct {
	Alarm
	updated time.Time
}

func (b *builder) addAlarm(spec Alarm) {
	if spec.Name == "" {
		b.add("an alarm has no name: give it one")
	}
	b.oneOf("the state of the alarm "+spec.Name, spec.State, alarmStates...)
	spec.Region, spec.State = cmp.Or(spec.Region, b.scenario.Region), cmp.Or(spec.State, "OK")
	b.alarms = append(b.alarms, &alarm{spec, b.now})
}

// alarmChange returns what a happening does to its alarm.
func (b *builder) alarmChange(field string, h Happening) func() {
	a := first(b.alarms, func(a *alarm) bool { return a.Name == h.Alarm && fits(h.Region, a.Region) })
	if a == nil {
		b.add("%s names the alarm %q, which is not there: add it under alarms", field, h.Alarm)
	}
	b.oneOf(field+".state", h.State, alarmStates...)
	return func() { a.State, a.updated = cmp.Or(h.State, "ALARM"), b.now }
}

func (a *alarm) kind() string {
	return pick(a.Log, "LogAlarm", pick(a.Composite, "CompositeAlarm", "MetricAlarm"))
}

func (a *alarm) describe() cbor.Value {
	return cbor.Map{
		"AlarmName":             cbor.String(a.Name),
		"AlarmArn":              cbor.String("arn:" + partition(a.Region) + ":cloudwatch:" + a.Region + ":" + Account + ":alarm:" + a.Name),
		"StateValue":            cbor.String(a.State),
		"StateReason":           cbor.String(a.Reason),
		"StateUpdatedTimestamp": cborTime(a.updated),
	}
}

// describeAlarms leaves unknown names out without an error, as CloudWatch does.
func (r *RDS) describeAlarms(req *request) (any, error) {
	names, kinds := req.list("AlarmNames", "member"), req.list("AlarmTypes", "member")
	switch {
	case len(names) > usualPageLimit:
		return nil, refuse("ValidationError", "AlarmNames must have length less than or equal to %d", usualPageLimit)
	case len(names) > 0 && req.Has("AlarmNamePrefix"):
		return nil, refuse("ValidationError", "AlarmNames and AlarmNamePrefix are mutually exclusive")
	case len(kinds) == 0:
		kinds = []string{"MetricAlarm"}
	}
	alarms := where(r.alarms, func(a *alarm) bool {
		named := len(names) == 0 && strings.HasPrefix(a.Name, req.Get("AlarmNamePrefix")) || slices.Contains(names, a.Name)
		return named && a.Region == req.region && slices.Contains(kinds, a.kind()) && req.wants("StateValue", a.State)
	})

	offset, err := req.number("NextToken")
	if err != nil {
		return nil, refuse("InvalidNextToken", "The next token is not valid.")
	}
	size, err := req.number("MaxRecords")
	if err != nil {
		return nil, err
	}
	size = min(cmp.Or(size, 50), cmp.Or(r.switches.PageSize, usualPageLimit))
	alarms = alarms[min(offset, len(alarms)):]
	out := cbor.Map{}
	if len(alarms) > size {
		alarms, out["NextToken"] = alarms[:size], cbor.String(strconv.Itoa(offset+size))
	}
	for _, kind := range []string{"MetricAlarm", "CompositeAlarm", "LogAlarm"} {
		out[kind+"s"] = cbor.List(mapped(where(alarms, func(a *alarm) bool { return a.kind() == kind }), (*alarm).describe))
	}
	return out, nil
}
