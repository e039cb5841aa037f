package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/statemachine"
)

type lambda struct {
	Description   string
	Role          values
	LoggingConfig struct{ LogGroup values }
	Environment   struct{ Variables map[string]values }
}

func TestFunctions(t *testing.T) {
	template := example(t)
	template.AllResourcesProperties(new("AWS::Lambda::Function"), object{
		"Runtime": "provided.al2023", "Architectures": []string{"arm64"}, "Handler": "bootstrap",
	})
	template.AllResourcesProperties(new("AWS::IAM::Role"), object{"ManagedPolicyArns": assertions.Match_Absent()})
	template.AllResourcesProperties(new("AWS::Logs::LogGroup"), object{"RetentionInDays": 365})
	for name, seconds := range map[string]int{"poll-status": 120, "check-upgrade-logs": 300, "request-approval": defaultTimeout} {
		template.HasResourceProperties(new("AWS::Lambda::Function"), object{"Description": "stepup: " + name, "Timeout": seconds})
	}

	owned, granted := map[string]bool{}, permissions(t, template)
	for id, f := range resources[lambda](t, template, "AWS::Lambda::Function") {
		owned[f.Role[0]], owned[f.LoggingConfig.LogGroup[0]] = true, true
		for _, p := range granted[strings.TrimPrefix(f.Description, "stepup: ")] {
			if strings.HasPrefix(p.action, "logs:") && p.resource != f.LoggingConfig.LogGroup[0] {
				t.Errorf("%s may write to %s, want only its own log group", id, p.resource)
			}
		}
	}
	if len(owned) != 2*len(exampleConfig(t).functions()) {
		t.Errorf("want a role and a log group for each function, got %v", owned)
	}
}

func TestRequiredGatesReachEveryFunction(t *testing.T) {
	template := synthesize(t, config{Require: requiredGates{Approval: true}})
	for id, f := range resources[lambda](t, template, "AWS::Lambda::Function") {
		var policy api.Policy
		variables := f.Environment.Variables
		must(t, json.Unmarshal([]byte(variables[deployed.PolicyVariable][0]), &policy))
		if !cmp.Equal(policy, api.Policy{RequireTag: true, RequireApproval: true, Off: features{}.off()}) || variables[deployed.TableVariable] == nil || variables[deployed.TopicVariable] == nil {
			t.Errorf("%s has the environment %v", id, variables)
		}
	}
	for _, optional := range []string{"AWS::Scheduler::Schedule", "AWS::SNS::Subscription", "AWS::IAM::OIDCProvider"} {
		template.ResourceCountIs(&optional, jsii.Number(0))
	}
}

func TestStateMachine(t *testing.T) {
	template := example(t)
	template.HasResourceProperties(new("AWS::StepFunctions::StateMachine"), object{
		"StateMachineName":     "stepup-upgrade",
		"DefinitionString":     statemachine.Upgrade,
		"LoggingConfiguration": object{"Level": "ALL", "IncludeExecutionData": false},
	})
	type machine struct {
		StateMachineName        string
		DefinitionSubstitutions map[string]values
	}
	outputs := map[string]string{machineName: "StateMachineArn", fleetMachineName: "FleetStateMachineArn"}
	invoked := map[string][]function{machineName: functions, fleetMachineName: fleetFunctions}
	type version struct{ FunctionName values }
	lambdas, versions := resources[lambda](t, template, "AWS::Lambda::Function"), resources[version](t, template, "AWS::Lambda::Version")
	for id, m := range resources[machine](t, template, "AWS::StepFunctions::StateMachine") {
		template.HasOutput(new(outputs[m.StateMachineName]), object{"Value": object{"Ref": id}})
		for _, f := range invoked[m.StateMachineName] {
			if f.async {
				continue
			}
			target := versions[strings.Trim(m.DefinitionSubstitutions[f.placeholder()][0], "<>")].FunctionName[0]
			if lambdas[strings.Trim(target, "<>")].Description != "stepup: "+f.name {
				t.Errorf("${%s} is a version of %s", f.placeholder(), target)
			}
			if !permissions(t, template)[m.StateMachineName].allow(use{action: "lambda:InvokeFunction", resource: target + ":1"}) {
				t.Errorf("the machine may not invoke an earlier version of %s", f.name)
			}
		}
	}
}

func TestNoPartitionIsNamed(t *testing.T) {
	if strings.Contains(string(marshal(t, example(t).ToJSON())), "arn:aws") {
		t.Error("the template names a partition")
	}
}

// A running execution depends on its machine, its role, the functions' versions and the table.
func TestRedeployReplacesOnlyVersions(t *testing.T) {
	type resource struct{ Type, DeletionPolicy string }
	list := func(template assertions.Template) map[string]resource {
		var parsed struct{ Resources map[string]resource }
		must(t, json.Unmarshal(marshal(t, template.ToJSON()), &parsed))
		return parsed.Resources
	}
	before, after := list(example(t)), list(assertions.Template_FromStack(define(t, exampleConfig(t), "2"), nil))
	for id, r := range before {
		_, kept := after[id]
		if pinned := r.Type == "AWS::Lambda::Version"; pinned == kept || pinned && !strings.HasPrefix(r.DeletionPolicy, "Retain") {
			t.Errorf("%s: in the next release's template: %t, with the deletion policy %q", id, kept, r.DeletionPolicy)
		}
	}
}

func TestTable(t *testing.T) {
	example(t).HasResourceProperties(new("AWS::DynamoDB::Table"), object{
		"TableName":               "stepup-upgrade",
		"KeySchema":               []object{{"AttributeName": "kind", "KeyType": "HASH"}, {"AttributeName": "name", "KeyType": "RANGE"}},
		"TimeToLiveSpecification": object{"AttributeName": "expires", "Enabled": true},
	})
}

func TestPeopleAreTold(t *testing.T) {
	template := example(t)
	for _, metric := range []string{"ExecutionsFailed", "ApproximateNumberOfMessagesVisible"} {
		template.HasResourceProperties(new("AWS::CloudWatch::Alarm"), object{"MetricName": metric, "Threshold": 1, "AlarmActions": assertions.Match_AnyValue()})
	}
	template.HasResourceProperties(new("AWS::SNS::TopicPolicy"), object{"PolicyDocument": object{"Statement": assertions.Match_ArrayWith(&[]any{
		assertions.Match_ObjectLike(&object{"Effect": "Allow", "Principal": object{"Service": "cloudwatch.amazonaws.com"}}),
	})}})
	template.HasResourceProperties(new("AWS::Events::Rule"), object{
		"EventPattern": object{"detail": object{"status": []string{"ABORTED", "TIMED_OUT", "FAILED"}, "stateMachineArn": assertions.Match_AnyValue()}},
	})
	template.HasResourceProperties(new("AWS::SNS::Subscription"), object{
		"Protocol": "email", "Endpoint": "on-call@example.com", "FilterPolicy": object{"status": []string{"failed", "unfinished", "approval-requested"}},
	})
}

func TestSchedule(t *testing.T) {
	example(t).HasResourceProperties(new("AWS::Scheduler::Schedule"), object{
		"ScheduleExpression": "cron(0 3 ? * SUN *)", "ScheduleExpressionTimezone": "Europe/Paris", "FlexibleTimeWindow": object{"Mode": "OFF"},
		"Target": object{
			"Input":            `{"database":"orders","targetVersion":"latest-minor","scheduledTime":"<aws.scheduler.scheduled-time>"}`,
			"RetryPolicy":      object{"MaximumEventAgeInSeconds": 600},
			"DeadLetterConfig": assertions.Match_AnyValue(),
		},
	})
	delivered := strings.Replace(exampleConfig(t).Schedules[0].input, "<aws.scheduler.scheduled-time>", "2026-03-22T02:00:00Z", 1)
	if request, err := api.ParseRequest([]byte(delivered)); err != nil || request.ScheduledTime.IsZero() {
		t.Errorf("%s is read as %+v, %v", delivered, request, err)
	}
}

func TestGitHubTrust(t *testing.T) {
	type role struct {
		Description              string
		AssumeRolePolicyDocument struct{ Statement []statement }
	}
	pinned := synthesize(t, config{GitHub: &github{Repository: "example/databases", OwnerID: 12, RepositoryID: 34, Branch: "main"}})
	for _, c := range []struct {
		template assertions.Template
		subject  string
		want     []string
	}{
		{example(t), "repo:example/databases:pull_request", []string{"plan"}},
		{example(t), "repo:example/databases:environment:production", []string{"plan", "run"}},
		{example(t), "repo:example@12/databases@34:environment:production", []string{"plan", "run"}},
		{example(t), "repo:example/databases:ref:refs/heads/main", nil},
		{example(t), "repo:example@12/databases-old@35:environment:production", nil},
		{pinned, "repo:example@12/databases@34:ref:refs/heads/main", []string{"plan", "run"}},
		{pinned, "repo:example@12/databases@34:ref:refs/heads/main2", nil},
		{pinned, "repo:example@12/databases@35:ref:refs/heads/main", nil},
	} {
		trusted := map[string]bool{}
		for _, r := range resources[role](t, c.template, "AWS::IAM::Role") {
			trust := r.AssumeRolePolicyDocument.Statement[0]
			claims := facts{githubIssuer + ":sub": {c.subject}, githubIssuer + ":aud": {"sts.amazonaws.com"}}
			if trust.Action[0] == "sts:AssumeRoleWithWebIdentity" && trust.Condition.holds(claims) {
				trusted[strings.TrimPrefix(r.Description, "stepup: ")] = true
			}
		}
		if diff := cmp.Diff(c.want, slices.Sorted(maps.Keys(trusted))); diff != "" {
			t.Errorf("roles for %s (-want +got):\n%s", c.subject, diff)
		}
	}
}

func TestUnbuiltFunctionsAreExplained(t *testing.T) {
	if _, err := newStack(newApp(t), config{}, t.TempDir()); err == nil || !strings.Contains(err.Error(), "make functions") {
		t.Errorf("got %v", err)
	}
}
