package main

import (
	"encoding/json"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/stepup-rds/stepup/internal/deployed"
)

// Scripts and the CLI find the deployment by these names.
const (
	stackName   = "stepup"
	machineName = "stepup-upgrade"
	tableName   = machineName
	topicName   = machineName
)

// A deployment is the stack under construction, with the parts that later ones refer to.
type deployment struct {
	stack       awscdk.Stack
	topic       awssns.Topic
	deadLetters awssqs.Queue
	upgrade     sfn.StateMachine
	fleet       sfn.StateMachine

	codeDir     string
	environment map[string]*string
	// Both are by placeholder.
	timeouts  map[string]int
	functions map[string]awslambda.Function
}

// newStack defines the deployment, from the functions built in codeDir. It names no account,
// region or partition, so one template serves them all and synthesis looks nothing up.
func newStack(app awscdk.App, c config, codeDir string) (awscdk.Stack, error) {
	timeouts, err := functionTimeouts(upgradeMachine, fleetMachine)
	if err != nil {
		return nil, err
	}
	policy, err := json.Marshal(c.policy())
	if err != nil {
		return nil, err
	}
	d := &deployment{codeDir: codeDir, timeouts: timeouts, functions: map[string]awslambda.Function{}}
	d.stack = awscdk.NewStack(app, new(stackName), &awscdk.StackProps{
		Description: new("stepup: upgrades the engine version of RDS and Aurora databases"),
	})
	d.addTopic()
	d.addDeadLetters()
	d.environment = map[string]*string{
		deployed.TableVariable:  newTable(d.stack).TableName(),
		deployed.TopicVariable:  d.topic.TopicArn(),
		"GOGC":                  new(deployed.GCPercent),
		deployed.PolicyVariable: new(string(policy)),
	}
	for _, f := range c.functions() {
		if err := d.addFunction(f); err != nil {
			return nil, err
		}
	}
	d.connectSQL(c.functions())
	if d.upgrade, err = d.addMachine(upgradeMachine); err != nil {
		return nil, err
	}
	d.output("StateMachineArn", "Start an execution of this state machine to upgrade a database", d.upgrade.StateMachineArn())
	d.addAbortRule("Aborts", d.upgrade, abortReporter)
	if err := d.addFleets(); err != nil {
		return nil, err
	}
	if c.Features.sweepFunction().grants != nil {
		d.addSweep()
	}
	d.addApproverPolicy()
	d.addSchedules(c.Schedules)
	d.addSubscribers(c.Subscribers)
	if c.GitHub != nil {
		d.addGitHubRoles(*c.GitHub)
	}
	return d.stack, nil
}

func (d *deployment) output(name, description string, value *string) {
	awscdk.NewCfnOutput(d.stack, &name, &awscdk.CfnOutputProps{Description: &description, Value: value})
}

// newTable makes the store of locks, flags and results. It goes with the stack, since one left
// behind under its fixed name would stop the next deployment.
func newTable(scope constructs.Construct) awsdynamodb.Table {
	return awsdynamodb.NewTable(scope, new("Table"), &awsdynamodb.TableProps{
		TableName:                        new(tableName),
		PartitionKey:                     &awsdynamodb.Attribute{Name: new("kind"), Type: awsdynamodb.AttributeType_STRING},
		SortKey:                          &awsdynamodb.Attribute{Name: new("name"), Type: awsdynamodb.AttributeType_STRING},
		TimeToLiveAttribute:              new("expires"),
		BillingMode:                      awsdynamodb.BillingMode_PAY_PER_REQUEST,
		PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{PointInTimeRecoveryEnabled: new(true)},
		RemovalPolicy:                    awscdk.RemovalPolicy_DESTROY,
	})
}

// newLogGroup leaves the name to CloudFormation if it is nil. Like the table, it goes with the stack.
func newLogGroup(scope constructs.Construct, name *string) awslogs.LogGroup {
	return awslogs.NewLogGroup(scope, new("Logs"), &awslogs.LogGroupProps{
		LogGroupName:  name,
		Retention:     awslogs.RetentionDays_ONE_YEAR,
		RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
	})
}
