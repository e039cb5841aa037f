package main

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
)

// What the command line needs, for each thing that a person or a pipeline may be trusted with.
var (
	planner = []grant{readDatabase, survey, readMetrics, readGroups, readAlarms}
	watcher = []grant{describeExecutions, readExecutionHistory, describeFleets, getItems("run", "fleet")}
	// A runner cannot approve: it reads a stored token only to withdraw the request when it cancels.
	runner   = slices.Concat(planner, watcher, []grant{startUpgrades, startFleets, readWayBacks, readSnapshots, putItems("cancel"), getItems("approval"), withdrawApprovals, listItems("lock", "history")})
	approver = slices.Concat(watcher, []grant{getItems("approval"), answerApprovals})
)

func (d *deployment) addApproverPolicy() {
	policy := awsiam.NewManagedPolicy(d.stack, new("ApproverPolicy"), &awsiam.ManagedPolicyProps{Description: new("stepup: approve")})
	for _, g := range approver {
		policy.AddStatements(d.statement(g))
	}
	d.output("ApproverPolicyArn", "Attach this policy to those who may approve upgrades", policy.ManagedPolicyArn())
}
