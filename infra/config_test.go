package main

import (
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
)

func scheduled(fields string) string {
	return "schedules: [{name: weekly, timeZone: Europe/Paris, request: {database: orders, targetVersion: latest-minor}, " + fields + "}]"
}

func requested(request string) string {
	return "schedules: [{name: weekly, timeZone: UTC, cron: '0 3 ? * SUN *', request: {" + request + "}}]"
}

func TestWrongConfigurationNamesTheFieldAndTheFix(t *testing.T) {
	for _, c := range []struct{ document, field, fix string }{
		{"schedule: []", "schedule", "schedules"},
		{"require: {approval: always}", "require.approval", "true or false"},
		{scheduled(""), "schedules[0].cron", "either cron"},
		{scheduled("cron: 0 3 * * 0"), "schedules[0].cron", "six fields"},
		{scheduled("cron: 'cron(0 3 ? * SUN *)'"), "schedules[0].cron", "six fields"},
		{scheduled("cron: '0 3 * * SUN *'"), "schedules[0].cron", "write ?"},
		{scheduled("cron: '0 24 ? * SUN *'"), "schedules[0].cron", "from 0 to 23"},
		{scheduled("cron: '0 3 ? * 0 *'"), "schedules[0].cron", "from 1 to 7"},
		{scheduled("at: '2027-03-14T03:00:00Z'"), "schedules[0].at", "leave the zone to timeZone"},
		{scheduled("at: '2027-03-28T02:30:00'"), "schedules[0].at", "another hour"},
		{"schedules: [{name: a b}]", "schedules[0].name", "letters"},
		{"schedules: [{name: a}, {name: a}]", "schedules[1].name", "another name"},
		{"schedules: [{timeZone: europe/paris}]", "schedules[0].timeZone", "letter case"},
		{"schedules: [{name: a}]", "schedules[0].request", "add one"},
		{requested("database: orders"), "schedules[0].request", "latest-minor"},
		{requested("database: orders, targetVersion: 15.10"), "schedules[0].request", `"15.10"`},
		{requested("database: orders, targetVersion: '15', alowMajor: true"), "schedules[0].request", "allowMajor"},
		{requested("database: orders, targetVersion: '15', scheduledTime: '2026-01-01T00:00:00Z'"), "request.scheduledTime", "leave it out"},
		{"require: {window: true}\n" + requested("database: orders, targetVersion: '15'"), "schedules[0].request", `"window": "maintenance"`},
		{"subscribers: [{email: dba}]", "subscribers[0].email", "dba@example.com"},
		{"subscribers: [{url: 'http://example.com'}]", "subscribers[0].url", "https://"},
		{"subscribers: [{email: a@example.com}, {email: a@example.com}]", "subscribers[1].email", "keep one"},
		{"subscribers: [{email: a@example.com, only: [broken]}]", "subscribers[0].only", "unfinished"},
		{"github: {repository: 'example/*', branch: main}", "github.repository", "OWNER/NAME"},
		{"github: {repository: example/db}", "github.branch", "either a branch or an environment"},
		{"github: {repository: example/db, branch: 'release/*'}", "github.branch", "plain name"},
		{"github: {repository: example/db, branch: main, ownerId: 1}", "github.ownerId", "both"},
	} {
		_, err := parseConfig([]byte("formatVersion: 1\n" + c.document))
		if err == nil || !strings.Contains(err.Error(), c.field) || !strings.Contains(err.Error(), c.fix) {
			t.Errorf("%s\ngot %v\nwant %s and %s", c.document, err, c.field, c.fix)
		}
	}
}

func TestFormatVersion(t *testing.T) {
	for document, fix := range map[string]string{"schedules: []": "formatVersion: 1", "formatVersion: 2\nnovelty: true": "update stepup"} {
		if _, err := parseConfig([]byte(document)); err == nil || !strings.Contains(err.Error(), fix) {
			t.Errorf("%s: got %v, want %s", document, err, fix)
		}
	}
}

func TestCronForms(t *testing.T) {
	for _, expression := range []string{"0/15 8-17 ? * mon-fri *", "0 3 L * ? 2027", "0 3 ? JAN,JUL SUN#1 *", "0 3 15W */3 ? *", "0 3 ? * 6L *"} {
		if err := checkCron(expression); err != nil {
			t.Errorf("%s: %v", expression, err)
		}
	}
}

func TestOnlyTheDefaultFileIsOptional(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := loadConfig("")
	must(t, err)
	if _, err := loadConfig("absent.yaml"); err == nil || !strings.Contains(err.Error(), configVariable) {
		t.Errorf("got %v", err)
	}
	must(t, os.WriteFile(defaultConfig, []byte("formatVersion: 1\nrequire: {alarms: true}"), 0o644))
	if c, err := loadConfig(""); err != nil || !c.policy().RequireAlarms {
		t.Errorf("got %+v, %v", c, err)
	}
}

// Scheduler may fire at once for a time that has passed, or refuse the whole deployment.
func TestSpentScheduleIsLeftOut(t *testing.T) {
	c, err := parseConfig([]byte("formatVersion: 1\n" + scheduled("at: '2020-03-14T3:00:00'")))
	must(t, err)
	future, err := parseConfig([]byte("formatVersion: 1\n" + scheduled("at: '2120-03-14T3:00:00', disabled: true")))
	must(t, err)
	c.Schedules[0].Name = "spent"
	c.Schedules = append(c.Schedules, future.Schedules...)
	stack := define(t, c, "1")
	template := assertions.Template_FromStack(stack, nil)
	if schedules := resources[struct{ Name string }](t, template, "AWS::Scheduler::Schedule"); len(schedules) != 1 {
		t.Errorf("the schedules are %v, want only the one to come", schedules)
	}
	template.HasResourceProperties(new("AWS::Scheduler::Schedule"), object{"ScheduleExpression": "at(2120-03-14T03:00:00)", "State": "DISABLED"})
	assertions.Annotations_FromStack(stack).HasWarning(new("*"), assertions.Match_StringLikeRegexp(new("has passed")))
}
