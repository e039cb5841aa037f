package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
)

func narrowedConfig(t *testing.T) config {
	c, err := parseConfig([]byte(`formatVersion: 1
optionRoleArns: ["arn:aws:iam::123456789012:role/backups"]
features:
  rehearsal: true
  blueGreen: true
  monitoringRoleArns: ["arn:aws:iam::123456789012:role/monitoring"]
  databaseKeyArns: ["arn:aws:kms:us-east-1:123456789012:key/data"]`))
	must(t, err)
	return c
}

func TestTheMemberRoleHasTheListedRolesAndKeys(t *testing.T) {
	c := narrowedConfig(t)
	c.Features.SQL = allFeatures.SQL
	granted := permissions(t, assertions.Template_FromStack(newMemberStack(newApp(t), c), nil))
	wantAllowed(t, granted, "member", true, passing("backups", "rds.amazonaws.com"), passing("monitoring", "rds.amazonaws.com"), usingKey("data", keyViaRDS))
	wantAllowed(t, granted, "member", false, passing("other", "rds.amazonaws.com"), usingKey("other", keyViaRDS),
		[]use{{"kms:Decrypt", allFeatures.SQL.KeyARNs[0], facts{"kms:ViaService": {"secretsmanager.us-east-1.amazonaws.com"}}}})
}

func TestAWildcardRoleOrKeyNamesItsField(t *testing.T) {
	_, err := parseConfig([]byte(`{"formatVersion": 1, "optionRoleArns": ["arn:aws:iam::123456789012:role/*"],
		"features": {"monitoringRoleArns": ["monitoring"], "databaseKeyArns": ["alias/data"]}}`))
	for _, field := range []string{"optionRoleArns", "features.monitoringRoleArns", "features.databaseKeyArns"} {
		if err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("got %v, want a word on %s", err, field)
		}
	}
}

// CloudFormation takes a larger template only from S3, and the other account has no bucket of ours.
func TestTheMemberTemplateCanBeSentAsItIs(t *testing.T) {
	var template bytes.Buffer
	must(t, printMemberRole(&template, narrowedConfig(t)))
	if template.Len() > 51_200 {
		t.Errorf("the template has %d bytes", template.Len())
	}
	t.Logf("the template has %d bytes", template.Len())
}
