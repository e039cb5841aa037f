package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// A function is one Lambda.
type function struct {
	// name is its folder under functions/.
	name string
	// grants is everything that its role may do, besides writing its own log.
	grants []grant
	// async marks one that is called by events. What it fails to handle goes to the dead-letter queue.
	async bool
	// sendsSQL marks one that hands work inside a database to the function that can reach it.
	sendsSQL bool
	// network, if set, is the VPC that it runs in.
	network *sqlFeature
}

// functions are those of one database's upgrade. No condition key can limit a Modify call to an
// upgrade, so each function has a role of its own, and most of them cannot modify at all.
var functions = []function{
	{name: "validate-target-version", sendsSQL: true, grants: slices.Concat(checkpoint, planner, []grant{readWayBacks, readSnapshots})},
	{name: "prepare", grants: slices.Concat(checkpoint, keepWayBacks, takeSnapshots, createGroups,
		[]grant{heedCancel, readDatabase, readGroups, readSnapshots, readAlarms, readEvents, listLogs})},
	{name: "request-approval", grants: slices.Concat(announce, []grant{heedCancel, putItems("approval")})},
	{name: "upgrade-secondary", grants: slices.Concat(checkpoint, claimCalls, upgradeMembers, readAttempts, []grant{heedCancel, readDatabase, readAlarms})},
	{name: "upgrade-primary", grants: slices.Concat(checkpoint, claimCalls, upgradeMembers, readAttempts, []grant{heedCancel, readDatabase, readAlarms, modifyGlobal})},
	{name: "poll-status", grants: slices.Concat(checkpoint, readAttempts, []grant{readDatabase})},
	{name: "check-upgrade-logs", grants: slices.Concat(checkpoint, readAttempts, []grant{readAlarms})},
	{name: "restore-settings", grants: slices.Concat(checkpoint, modifyMembers, reboot, []grant{heedCancel, readDatabase, readAlarms, tagGroups})},
	{name: "report", sendsSQL: true, grants: slices.Concat(conclude, keepWayBacks, []grant{tagSnapshots})},
	{name: abortReporter, sendsSQL: true, grants: slices.Concat(conclude, keepWayBacks, []grant{getItems("run", "claims")}), async: true},
}

// placeholder is the function's name in a definition: poll-status is ${PollStatus}.
func (f function) placeholder() string {
	var name strings.Builder
	for word := range strings.SplitSeq(f.name, "-") {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

func (d *deployment) addFunction(f function) error {
	code := filepath.Join(d.codeDir, f.name)
	if _, err := os.Stat(filepath.Join(code, "bootstrap")); err != nil {
		return fmt.Errorf("the function %s is not built (run `make functions`): %w", f.name, err)
	}
	scope := constructs.NewConstruct(d.stack, new(f.placeholder()))
	logs := newLogGroup(scope, nil)

	// CDK's own role would come with a managed policy that may write to every log group.
	role := awsiam.NewRole(scope, new("Role"), &awsiam.RoleProps{
		Description: new("stepup: " + f.name),
		AssumedBy:   awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil),
	})
	logs.GrantWrite(role)
	d.allow(role, f.grants...)

	props := &awslambda.FunctionProps{
		Description:  new("stepup: " + f.name),
		Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
		Architecture: awslambda.Architecture_ARM_64(),
		Handler:      new("bootstrap"),
		Code:         awslambda.Code_FromAsset(&code, nil),
		MemorySize:   jsii.Number(256),
		Timeout:      awscdk.Duration_Seconds(jsii.Number(cmp.Or(d.timeouts[f.placeholder()], defaultTimeout))),
		Environment:  &d.environment,
		Role:         role,
		LogGroup:     logs,
		// A running execution goes on calling the version that it began with.
		CurrentVersionOptions: &awslambda.VersionOptions{RemovalPolicy: awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE},
	}
	if f.async {
		props.DeadLetterQueue = d.deadLetters
	}
	d.functions[f.placeholder()] = awslambda.NewFunction(scope, new("Function"), props)
	if f.network != nil {
		placeIn(d.functions[f.placeholder()], f.network)
	}
	return nil
}
