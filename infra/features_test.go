package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/rehearsal"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/scenarios"
)

var allFeatures = features{Rehearsal: true, BlueGreen: true, SQL: &sqlFeature{
	SubnetIDs: []string{"subnet-0123456a"}, SecurityGroupIDs: []string{"sg-0123456a"},
	SecretARNs: []string{arnOf("secretsmanager", homeRegion, "secret:app-AbCdEf")}, KeyARNs: []string{arnOf("kms", homeRegion, "key/1")},
}}

func featuredConfig(t *testing.T) config {
	c := exampleConfig(t)
	sql := *allFeatures.SQL
	sql.CABundle = filepath.Join(t.TempDir(), "rds.pem")
	must(t, os.WriteFile(sql.CABundle, []byte("certificates"), 0o600))
	c.Features = allFeatures
	c.Features.SQL = &sql
	return c
}

var sharedFeatured assertions.Template

func featured(t *testing.T) assertions.Template {
	if sharedFeatured == nil {
		sharedFeatured = synthesize(t, featuredConfig(t))
	}
	return sharedFeatured
}

// uncalledByFeatures lists what the features need though no handler makes the call.
var uncalledByFeatures = []excuse{
	{sweeper, "sqs:SendMessage <DeadLetters*>", "Lambda dead-letters an event with the function's role"},
	{inspector, "ec2:* *", "Lambda makes the function's network interfaces with its role"},
	{inspector, "kms:Decrypt *", "Secrets Manager decrypts in the caller's name"},
	{"blue-green", "rds:AddTagsToResource *", "a dependent action of CreateBlueGreenDeployment, which tags green"},
	{"blue-green", "rds:Create*", "dependent actions of CreateBlueGreenDeployment, by which RDS builds green"},
	{"blue-green", "rds:Modify*", "dependent actions of SwitchoverBlueGreenDeployment; also lifts a failed green's deletion protection"},
	{"blue-green", "rds:Promote*", "dependent actions of SwitchoverBlueGreenDeployment"},
	{"blue-green", "rds:Delete* if green", "dependent actions of DeleteBlueGreenDeployment"},
	{"blue-green", "rds:DeleteDBClusterEndpoint *", "likewise"},
	{"blue-green", "rds:RemoveFromGlobalCluster * if green", "likewise"},
	{"*", "lambda:InvokeFunction <InspectDatabase*>:*", "a function hands its SQL to the function in the network, which the recording calls in process"},
	{reverter, "rds:DescribeEvents *", "for the coordinates of a MySQL switchover, which only a live server has"},
	{sweeper, "rds:DescribeEvents *", "likewise, after a run that died between the switchover and the replication"},
	{sweeper, "rds:De*BlueGreenDeployment*", "after such a run on Aurora, whose old blue takes no writes until then"},
	{reverter, "rds:RebootDBInstance *", "for a rename that does not put a pending group in effect, which AWS does not rule out"},
	{reverter, "rds:RestoreDBCluster* *:og:*", "the reference lists the group, though the call names none"},
	{reverter, "rds:CreateDBInstance *:og:*", "likewise"},
	{reverter, "rds:CreateDBInstance* *:subgrp:*", "likewise"},
	{reverter, "rds:CreateDBInstanceReadReplica *:pg:*", "likewise"},
	{reverter, "rds:RestoreDBClusterFromSnapshot *:cluster-snapshot:stepup-*", "for a minor whose automated backups have expired, or could not be restored"},
	{reverter, "rds:RestoreDBInstanceToPointInTime *", "for an upgrade of which RDS has kept no snapshot, and the simulator keeps every one"},
	{reverter, "rds:DescribeDBClusterParameterGroups *", "for an isolating group that an earlier run has made"},
	{"blue-green", "iam:PassRole *", "green gets blue's role for Enhanced Monitoring"},
	{"*", "kms:* *:key/*", "RDS encrypts a copy or green with its source's key, in the caller's name"},
	{"rehearse", "rds:RestoreDBClusterToPointInTime *:og:*", "the reference lists the group, though the call names none"},
	{"rehearse", "rds:CreateDBInstance *:og:*", "likewise"},
	{"rehearse", "rds:CreateDBInstance *:subgrp:*", "likewise"},
	{"*", "rds:DeleteTenantDatabase *:db:stepup-copy-*", "a dependent action of DeleteDBInstance"},
	{"*", "rds:* if green", "what a role may do to a managed database, it may do to our green, which goes through the same states"},
}

// needsFeatures reports whether a scenario's request is one that the default stack refuses.
func needsFeatures(document []byte) bool {
	scenario, _ := simulator.Parse(document)
	request, _ := api.ParseRequest(scenario.Request)
	return api.Policy{Off: features{}.off()}.Check(request).Blocked()
}

func recordFeatures(t *testing.T) ledger {
	documents := map[string][]byte{}
	for _, name := range scenarios.Names() {
		documents[name], _ = scenarios.Read(name)
	}
	maps.DeleteFunc(documents, func(_ string, document []byte) bool { return !needsFeatures(document) })
	files, _ := filepath.Glob("testdata/features/*.yaml")
	for _, file := range files {
		document, err := os.ReadFile(file)
		must(t, err)
		documents[filepath.Base(file)] = document
	}
	uses := ledger{}
	for name, document := range documents {
		t.Run(name, func(t *testing.T) {
			e := newExercise(t, document, uses)
			e.optIn()
			e.features = allFeatures
			e.before = func(function string, s run.State) { // each meets a lock that another execution has left behind
				if function == "rehearse" || function == "blue-green" || function == reverter {
					e.leaveLock(s.Production.Database.ARN)
				}
			}
			e.repeat = strings.HasPrefix(name, "failing-")
			e.run("first")
			if strings.HasPrefix(name, "twice-") {
				e.pauseJobsAgain()
				e.run("second")
			}
			e.goBack()
			e.sweep()
		})
	}
	maps.DeleteFunc(uses, func(_ string, n need) bool { return n.role == bystander })
	return uses
}

// pauseJobsAgain leaves green's groups tagged as a run would that died just after its switchover.
func (e *exercise) pauseJobsAgain() {
	client := e.workflow(bystander).RDS
	for _, sub := range e.last.Production.Plan.Substitutes {
		groups, err := client.Groups(e.t.Context(), sub.Group())
		must(e.t, err)
		must(e.t, client.Tag(e.t.Context(), sub.Of.Region, groups[0].ARN, sub.PausedTags()))
	}
}

// sweep removes a kept copy, and looks for that of a run which was aborted before it made one.
func (e *exercise) sweep() {
	ctx, arn := e.t.Context(), e.last.Production.Database.ARN
	e.leaveLock(arn)
	must(e.t, e.workflow(bystander).Store.NoteCopy(ctx, store.Copy{
		Ref: database.Ref{Kind: database.KindInstance, ID: "stepup-copy-never-made", Region: homeRegion},
		Of:  arn, Owner: run.Execution{ID: executionARN("ended"), Name: "ended"},
	}))
	must(e.t, e.clock.Sleep(ctx, 2*time.Hour))
	_, err := rehearsal.Sweep(ctx, e.workflow(sweeper))
	must(e.t, err)
}

func TestFeaturePoliciesFitTheCallsBothWays(t *testing.T) {
	needs := recordFeatures(t)
	maps.Copy(needs, record(t))
	fitBothWays(t, permissions(t, featured(t)), needs, slices.Concat(uncalled, uncalledByFeatures))
}

func TestANewBundleMakesANewVersion(t *testing.T) {
	c := featuredConfig(t)
	must(t, os.WriteFile(c.Features.SQL.CABundle, []byte("newer certificates"), 0o600))
	before := typesByLogicalID(t, featured(t))
	var added []string
	for id, kind := range typesByLogicalID(t, synthesize(t, c)) {
		if kind == "AWS::Lambda::Version" && before[id] == "" {
			added = append(added, id)
		}
	}
	if !slices.ContainsFunc(added, func(id string) bool { return strings.HasPrefix(id, "InspectDatabase") }) {
		t.Errorf("the new versions are %v, want the inspector's", added)
	}
}

func TestOnlyTheInspectorIsInTheNetwork(t *testing.T) {
	type lambda struct {
		Description string
		Environment struct{ Variables map[string]values }
		VpcConfig   *struct{ SubnetIDs []string }
	}
	inNetwork := func(template assertions.Template) (names []string) {
		for _, f := range resources[lambda](t, template, "AWS::Lambda::Function") {
			if f.VpcConfig != nil {
				names = append(names, strings.Join(slices.Concat([]string{f.Description}, f.VpcConfig.SubnetIDs, f.Environment.Variables["STEPUP_CA_BUNDLE"]), " "))
			}
		}
		return names
	}
	if got := inNetwork(featured(t)); !slices.Equal(got, []string{"stepup: inspect-database subnet-0123456a /opt/rds.pem"}) {
		t.Errorf("with sql, in a network: %v", got)
	}
	if got := inNetwork(example(t)); got != nil {
		t.Errorf("by default, in a network: %v", got)
	}
}

func TestAWrongSQLFeatureNamesItsField(t *testing.T) {
	_, err := parseConfig([]byte(`{"formatVersion": 1, "features": {"sql": {"subnetIds": ["private"], "secretArns": ["*"], "caBundle": "go.mod"}}}`))
	for _, field := range []string{"features.sql.subnetIds", "features.sql.securityGroupIds", "features.sql.secretArns", "features.sql.caBundle"} {
		if err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("got %v, want a word on %s", err, field)
		}
	}
}
