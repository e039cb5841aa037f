package main

import (
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
)

// suppressions are the findings of the AWS Solutions pack that stand. Each is for the constructs
// whose path fits, and for the part of a finding that is in brackets.
var suppressions = []struct{ path, finding, reason string }{
	{"*Policy*/Resource", "AwsSolutions-IAM5[Resource::arn:<AWS::Partition>:rds:*]",
		"Databases are chosen by their tag and not by name, in any region, and the names of groups and snapshots are made at run time."},
	{"*Role/*Policy*/Resource", "AwsSolutions-IAM5[Resource::*]",
		"Describe calls that list or filter, composite alarms, log delivery and SendTaskFailure take no resource."},
	{"/stepup/BlueGreen/Role/*", "AwsSolutions-IAM5[Resource::arn:<AWS::Partition>:iam::*:role/*]",
		"Unless the configuration lists the monitoring roles, any may be passed, and only to RDS."},
	{"/stepup/*/Role/*", "AwsSolutions-IAM5[Resource::arn:<AWS::Partition>:kms:*:key/*]",
		"Unless the configuration lists the databases' keys, any may be used, and only through RDS."},
	{"*/ApproverPolicy/Resource", "AwsSolutions-IAM5[Resource::*]",
		"SendTaskSuccess takes no resource. The caller needs the task's token."},
	{"*Policy/Resource", "AwsSolutions-IAM5[Resource::arn:<AWS::Partition>:states:*:execution:stepup-*:*]",
		"The executions of one machine, which are named at run time."},
	{"/stepup/*/Role/*Policy*/*", "AwsSolutions-IAM5[Resource::<*.Arn>:*]",
		"A running execution invokes the versions that it began with, also after a redeploy."},
	{"*/Machine/Resource", "AwsSolutions-SF2",
		"An X-Ray trace adds nothing to the history of a poll loop that runs for hours, and would need more permissions."},
}

func TestAWSSolutionsPack(t *testing.T) {
	stack := define(t, featuredConfig(t), "1")
	awscdk.Aspects_Of(stack).Add(cdknag.NewAwsSolutionsChecks(&cdknag.NagPackProps{Reports: new(false)}), nil)
	annotations, fromNag := assertions.Annotations_FromStack(stack), assertions.Match_StringLikeRegexp(new("AwsSolutions-|CdkNag"))

	used := map[string]bool{}
	for _, message := range append(*annotations.FindError(new("*"), fromNag), *annotations.FindWarning(new("*"), fromNag)...) {
		data, path := message.Entry.Data, *message.Id //nolint:staticcheck // Annotations returns no other type
		text, _ := data.(string)
		finding, _, _ := strings.Cut(text, ": ")
		suppressed := false
		for _, s := range suppressions {
			// In a suppression, "[Resource::*]" means the lone asterisk and not any resource.
			fits := s.finding == finding || !strings.HasSuffix(s.finding, "::*]") && like(s.finding, finding)
			if fits && like(s.path, path) {
				suppressed, used[s.reason] = true, true
			}
		}
		if !suppressed {
			t.Errorf("%s: %s", path, text)
		}
	}
	for _, s := range suppressions {
		if !used[s.reason] {
			t.Errorf("nothing needs the suppression of %s on %s", s.finding, s.path)
		}
	}
}
