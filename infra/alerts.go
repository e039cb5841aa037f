package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatchactions"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	sfn "github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

const abortReporter = "report-abort"

func (d *deployment) addTopic() {
	d.topic = awssns.NewTopic(d.stack, new("Topic"), &awssns.TopicProps{TopicName: new(topicName), EnforceSSL: new(true)})
	// Enforcing TLS replaces the default policy, by which alarms could publish.
	alarms := d.statement(grant{actions("sns", "Publish"), own("sns", topicName), conditions{"StringEquals": {"aws:SourceAccount": {*d.stack.Account()}}}})
	alarms.AddPrincipals(awsiam.NewServicePrincipal(new("cloudwatch.amazonaws.com"), nil))
	d.topic.AddToResourcePolicy(alarms)
	d.output("TopicArn", "Every ending, request for approval and alarm is sent to this topic", d.topic.TopicArn())
}

func (d *deployment) addDeadLetters() {
	d.deadLetters = awssqs.NewQueue(d.stack, new("DeadLetters"), &awssqs.QueueProps{
		Encryption:      awssqs.QueueEncryption_SQS_MANAGED,
		EnforceSSL:      new(true),
		RetentionPeriod: awscdk.Duration_Days(jsii.Number(14)),
	})
	d.alarm(d.deadLetters, "A schedule could not start its upgrade, or an aborted one could not be reported. Read the dead-letter queue, and then empty it.",
		d.deadLetters.MetricApproximateNumberOfMessagesVisible(nil))
	d.output("DeadLetterQueueUrl", "Starts and reports that could not be delivered", d.deadLetters.QueueUrl())
}

// alarm tells the topic when a count rises above zero.
func (d *deployment) alarm(scope constructs.Construct, description string, count awscloudwatch.Metric) {
	count.CreateAlarm(scope, new("Alarm"), &awscloudwatch.CreateAlarmOptions{
		AlarmDescription:  &description,
		Threshold:         jsii.Number(1),
		EvaluationPeriods: jsii.Number(1),
		TreatMissingData:  awscloudwatch.TreatMissingData_NOT_BREACHING,
	}).AddAlarmAction(awscloudwatchactions.NewSnsAction(d.topic))
}

// addAbortRule has an execution reported that closed without reaching its Report state. Being
// stopped or timed out runs no Catch, and neither do some failures.
func (d *deployment) addAbortRule(id string, machine sfn.StateMachine, reporter string) {
	awsevents.NewRule(d.stack, &id, &awsevents.RuleProps{
		Description: new("stepup: report an execution that could not report itself, and free its lock"),
		EventPattern: &awsevents.EventPattern{
			Source:     jsii.Strings("aws.states"),
			DetailType: jsii.Strings("Step Functions Execution Status Change"),
			Detail: &map[string]any{
				"stateMachineArn": []*string{machine.StateMachineArn()},
				"status":          []string{"ABORTED", "TIMED_OUT", "FAILED"},
			},
		},
	}).AddTarget(awseventstargets.NewLambdaFunction(
		d.functions[function{name: reporter}.placeholder()], &awseventstargets.LambdaFunctionProps{DeadLetterQueue: d.deadLetters}))
}
