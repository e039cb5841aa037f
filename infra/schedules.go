package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a zone is judged alike on every machine

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsscheduler"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
)

// A schedule starts one request or one fleet, again and again (Cron) or once (At).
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

func (s *schedule) check(c checker, stack config) {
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
	s.checkRequest(c, stack)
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

func (s *schedule) checkRequest(c checker, stack config) {
	if len(s.Request) == 0 {
		c.fail("request", "add one, such as {database: orders, targetVersion: latest-minor}")
		return
	}
	whole, requests, err := s.read()
	if err != nil {
		for problem := range strings.Lines(err.Error()) {
			c.fail("request", "%s", strings.TrimSpace(problem))
		}
		return
	}
	c.require(whole.ScheduledTime.IsZero(), "request.scheduledTime", "the schedule sets it: leave it out")
	c.require(whole.PlanID == "" || s.Cron == "", "request.planId", "a plan is carried out only once: leave it out, or use at in place of cron")
	var unmet api.Findings
	for _, request := range requests {
		unmet.Add(stack.policy().Check(request)...)
		c.require(request.RoleARN == "" || slices.Contains(stack.Roles, request.RoleARN), "request.roleArn", "the stack may not assume %s: add it to roles", request.RoleARN)
	}
	for _, finding := range unmet {
		c.fail("request", "%s %s", finding.Summary, finding.Fix)
	}
}

// read sets the input. It returns the request, or a fleet's defaults, and what is asked of databases: by each wave, for a fleet.
func (s *schedule) read() (whole api.Request, requests []api.Request, err error) {
	if !fleet.IsFile(s.Request) {
		if whole, err = api.ParseRequest(s.Request); err == nil {
			s.input, err = scheduledInput(whole)
		}
		return whole, []api.Request{whole}, err
	}
	file, err := fleet.Parse(s.Request)
	if err != nil {
		return whole, nil, err
	}
	for wave := range file.Waves {
		requests = append(requests, file.RequestOf(wave))
	}
	s.input, err = scheduledInput(file)
	return file.Request, requests, err
}

// scheduledInput adds to a request or a fleet's file the time of the firing, by which the workflow
// tells a late or repeated delivery.
func scheduledInput(document any) (string, error) {
	object, err := json.Marshal(document)
	return strings.TrimSuffix(string(object), "}") + `,"scheduledTime":"<aws.scheduler.scheduled-time>"}`, err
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
	d.allow(role, startUpgrades, startFleets)
	d.deadLetters.GrantSendMessages(role)

	for _, s := range schedules {
		// Scheduler may fire it at once. It is no error, since one that has done its job must not stop the next deployment.
		if !s.once.IsZero() && s.once.Before(time.Now()) {
			awscdk.Annotations_Of(scope).AddWarningV2(new("stepup:pastSchedule:"+s.Name),
				new(fmt.Sprintf("The time of the schedule %s, %s, has passed, so it is left out: remove it, or give it a new one.", s.Name, s.At)), nil)
			continue
		}
		state := "ENABLED"
		if s.Disabled {
			state = "DISABLED"
		}
		machine := d.upgrade
		if fleet.IsFile(s.Request) {
			machine = d.fleet
		}
		awsscheduler.NewCfnSchedule(scope, &s.Name, &awsscheduler.CfnScheduleProps{
			Name:                       new(stackName + "-" + s.Name),
			State:                      &state,
			ScheduleExpression:         &s.expression,
			ScheduleExpressionTimezone: &s.TimeZone,
			FlexibleTimeWindow:         &awsscheduler.CfnSchedule_FlexibleTimeWindowProperty{Mode: new("OFF")},
			Target: &awsscheduler.CfnSchedule_TargetProperty{
				Arn:              machine.StateMachineArn(),
				RoleArn:          role.RoleArn(),
				Input:            &s.input,
				DeadLetterConfig: &awsscheduler.CfnSchedule_DeadLetterConfigProperty{Arn: d.deadLetters.QueueArn()},
				RetryPolicy: &awsscheduler.CfnSchedule_RetryPolicyProperty{
					MaximumEventAgeInSeconds: new(deliveryAge.Seconds()),
					MaximumRetryAttempts:     jsii.Number(deliveryRetries),
				},
			},
		})
	}
}
