package main

import (
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"

	"github.com/stepup-rds/stepup/internal/api"
)

const memberRoleName = "stepup-member"

func (c config) checkRoles(root checker) {
	for _, role := range c.Roles {
		request, err := api.Request{Database: "any", TargetVersion: "1", RoleARN: role}.Checked()
		root.require(err == nil && role != "" && request.RoleARN == role, "roles",
			"%q is not the ARN of one role: give one such as arn:aws:iam::123456789012:role/%s", role, memberRoleName)
	}
}

// functions returns the stack's functions. Those that call a database's account may assume the configured roles, and no other.
func (c config) functions() []function {
	all := slices.Concat(c.Features.functions(), fleetFunctions)
	for i, f := range all {
		all[i].grants = slices.Concat(f.grants, c.passOptionRoles(f))
		if len(c.Roles) > 0 && slices.ContainsFunc(f.grants, grant.onDatabases) {
			all[i].grants = append(all[i].grants, grant{actions: actions("sts", "AssumeRole"), on: c.Roles})
		}
	}
	return all
}

// onDatabases reports whether the grant is for calls that are made in a request's role, if it names one.
func (g grant) onDatabases() bool {
	return g.has("iam:PassRole", "kms:CreateGrant", "kms:DescribeKey") || slices.ContainsFunc(g.actions, func(action string) bool {
		return strings.HasPrefix(action, "rds:") || strings.HasPrefix(action, "cloudwatch:")
	})
}

// newMemberStack defines the role for another account: all that the functions may do to databases
// in their own, with the same opt-in tag. It has no assets, so that account needs no CDK.
func newMemberStack(app awscdk.App, c config) awscdk.Stack {
	d := &deployment{stack: awscdk.NewStack(app, new(memberRoleName), &awscdk.StackProps{
		Description: new("stepup: lets the stack in another account upgrade this account's tagged databases"),
		Synthesizer: awscdk.NewBootstraplessSynthesizer(nil),
	})}
	home := awscdk.NewCfnParameter(d.stack, new("StepupAccount"), &awscdk.CfnParameterProps{
		Description: new("The ID of the account in which stepup is deployed"), AllowedPattern: new(`\d{12}`),
	})
	role := awsiam.NewRole(d.stack, new("Role"), &awsiam.RoleProps{
		RoleName: new(memberRoleName), Description: new("stepup: member"), AssumedBy: awsiam.NewAccountPrincipal(home.ValueAsString()),
	})
	var granted []grant
	for _, f := range c.functions() {
		for _, g := range f.grants {
			if g.onDatabases() && !slices.ContainsFunc(granted, func(other grant) bool { return reflect.DeepEqual(g, other) }) {
				granted = append(granted, g)
			}
		}
	}
	d.allow(role, granted...)
	d.output("RoleArn", "Add this to roles in stepup.yaml, and give it as roleArn", role.RoleArn())
	return d.stack
}

// printMemberRole does not indent: CloudFormation takes at most 51,200 bytes without a bucket.
func printMemberRole(w io.Writer, c config) error {
	app := awscdk.NewApp(nil)
	stack := newMemberStack(app, c)
	return json.NewEncoder(w).Encode(app.Synth(nil).GetStackArtifact(stack.ArtifactId()).Template())
}
