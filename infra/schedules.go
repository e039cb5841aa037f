package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a zone is judged alike on every machine

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsscheduler"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/stepup-rds/stepup/internal/upgrade"
)

// A schedule starts one request, again and again (Cron) or once (At).
type schedule struct {
	Name     string          `json:"name"`
	Cron     string          `json:"cron"`
	At       string          `json:"at"`
	TimeZone string          `json:"timeZone"`
	Disabled bool            `json:"disabled"`
	Request  json.RawMessage `json:"request"`

	// check sets the rest.
	expression string
	once       time.Time
	input      string
}

const (
	atLayout = "2006-01-02T15:04:05"
	// Scheduler would go on retrying for a day, and begin an outage at any hour of it.
	deliveryAge     = 10 * time.Minute
	deliveryRetries = 5
)

var scheduleName = regexp.MustCompile(`^[\w.-]{1,57}$`) // 64 with its prefix

func (s *schedule) check(c checker, policy upgrade.Policy) {
	c.require(scheduleName.MatchString(s.Name), "name", "give up to 57 letters, digits, dots, hyphens and underscores, such as orders-weekly")
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil || s.TimeZone == "" || s.TimeZone == "Local" {
		c.fail("timeZone", "%q is not a time zone: give one such as UTC or Europe/Paris, in that letter case", s.TimeZone)
		zone = time.UTC
	}
	switch {
	case (s.Cron == "") == (s.At == ""):
		c.fail("cron", "give either cron, to repeat, or at, to run once")
	case s.Cron != "":
		err := checkCron(s.Cron)
		c.require(err == nil, "cron", "%v", err)
		s.expression = "cron(" + strings.Join(strings.Fields(strings.ToUpper(s.Cron)), " ") + ")"
	default:
		s.checkAt(c, zone)
	}
	s.checkRequest(c, policy)
}

func (s *schedule) checkAt(c checker, zone *time.Location) {
	wall, err := time.Parse(atLayout, s.At)
	if err != nil {
		c.fail("at", `%q is not a local time: write one such as "2027-03-14T03:00:00", and leave the zone to timeZone`, s.At)
		return
	}
	written := wall.Format(atLayout)
	s.expression = "at(" + written + ")"
	s.once, _ = time.ParseInLocation(atLayout, written, zone)
	c.require(s.once.Format(atLayout) == written, "at", "the clocks of %s skip %s: choose another hour", zone, written)
}

func (s *schedule) checkRequest(c checker, policy upgrade.Policy) {
	if len(s.Request) == 0 {
		c.fail("request", "add one, such as {database: orders, targetVersion: latest-minor}")
		return
	}
	request, err := upgrade.ParseRequest(s.Request)
	if err == nil {
		s.input, err = scheduledInput(request)
	}
	if err != nil {
		for problem := range strings.Lines(err.Error()) {
			c.fail("request", "%s", strings.TrimSpace(problem))
		}
		return
	}
	c.require(request.ScheduledTime.IsZero(), "request.scheduledTime", "the schedule sets it: leave it out")
	c.require(request.PlanID == "" || s.Cron == "", "request.planId", "a plan is carried out only once: leave it out, or use at in place of cron")
	for _, finding := range policy.Check(request) {
		c.fail("request", "%s %s", finding.Summary, finding.Fix)
	}
}

// scheduledInput adds the time of the firing, by which the workflow tells a late or repeated delivery.
func scheduledInput(request upgrade.Request) (string, error) {
	var input strings.Builder
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false) // Scheduler looks for the angle brackets themselves.
	err := encoder.Encode(struct {
		upgrade.Request
		ScheduledTime string `json:"scheduledTime"`
	}{request, "<aws.scheduler.scheduled-time>"})
	return strings.TrimSpace(input.String()), err
}

func (d *deployment) addSchedules(schedules []schedule) {
	if len(schedules) == 0 {
		return
	}
	scope := constructs.NewConstruct(d.stack, new("Schedules"))
	role := awsiam.NewRole(d.stack, new("SchedulerRole"), &awsiam.RoleProps{
		Description: new("stepup: schedules"),
		AssumedBy: awsiam.NewServicePrincipal(new("scheduler.amazonaws.com"), &awsiam.ServicePrincipalOpts{
			Conditions: conditions{"StringEquals": {"aws:SourceAccount": {*d.stack.Account()}}}.forCDK(),
		}),
	})
	d.allow(role, startUpgrades)
	d.deadLetters.GrantSendMessages(role)

	for _, s := range schedules {
		state := "ENABLED"
		if s.Disabled {
			state = "DISABLED"
		}
		resource := awsscheduler.NewCfnSchedule(scope, &s.Name, &awsscheduler.CfnScheduleProps{
			Name:                       new(stackName + "-" + s.Name),
			State:                      &state,
			ScheduleExpression:         &s.expression,
			ScheduleExpressionTimezone: &s.TimeZone,
			FlexibleTimeWindow:         &awsscheduler.CfnSchedule_FlexibleTimeWindowProperty{Mode: new("OFF")},
			Target: &awsscheduler.CfnSchedule_TargetProperty{
				Arn:              d.upgrade.StateMachineArn(),
				RoleArn:          role.RoleArn(),
				Input:            &s.input,
				DeadLetterConfig: &awsscheduler.CfnSchedule_DeadLetterConfigProperty{Arn: d.deadLetters.QueueArn()},
				RetryPolicy: &awsscheduler.CfnSchedule_RetryPolicyProperty{
					MaximumEventAgeInSeconds: new(deliveryAge.Seconds()),
					MaximumRetryAttempts:     jsii.Number(deliveryRetries),
				},
			},
		})
		// Only a warning: a schedule that has done its job must not stop the next deployment.
		if !s.once.IsZero() && s.once.Before(time.Now()) {
			awscdk.Annotations_Of(resource).AddWarningV2(new("stepup:pastSchedule"),
				new(fmt.Sprintf("The time of the schedule %s, %s, has passed: remove it, or give it a new one.", s.Name, s.At)), nil)
		}
	}
}
