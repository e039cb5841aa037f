package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

// These tests are of what AWS authorizes besides the call itself, which no recording shows.

var (
	optedIn  = facts{"aws:ResourceTag/" + api.ManagedTag: {"true"}}
	ownGreen = facts{"aws:ResourceTag/" + api.GreenTag: {"true"}}
	byRDS    = facts{"aws:ViaAWSService": {"true"}}
)

func merged(all ...facts) facts {
	known := facts{}
	for _, each := range all {
		maps.Copy(known, each)
	}
	return known
}

// usesOf returns each of RDS's actions on each resource.
func usesOf(names, resources string, known facts) (uses []use) {
	for name := range strings.FieldsSeq(names) {
		for resource := range strings.FieldsSeq(resources) {
			region := homeRegion
			if strings.HasPrefix(resource, "global-cluster:") {
				region = ""
			}
			uses = append(uses, use{"rds:" + name, arnOf("rds", region, resource), known})
		}
	}
	return uses
}

func wantAllowed(t *testing.T, granted map[string]policy, role string, want bool, uses ...[]use) {
	t.Helper()
	for _, u := range slices.Concat(uses...) {
		if granted[role].allow(u) != want {
			t.Errorf("%s may %s on %s with %v: %t", role, u.action, u.resource, u.facts, !want)
		}
	}
}

// RDS builds green under names of its own, so AWS's guide rules out partial names.
func TestADeploymentHasWhatAWSLists(t *testing.T) {
	granted := permissions(t, featured(t))
	wantAllowed(t, granted, "blue-green", true,
		usesOf("CreateDBCluster", "cluster:x1 db:x1 global-cluster:x1 cluster-pg:p og:o subgrp:s", nil),
		usesOf("CreateDBInstance CreateDBInstanceReadReplica", "cluster:x1 db:x1 pg:p og:o subgrp:s", nil),
		usesOf("CreateDBClusterEndpoint", "cluster:x1 cluster-endpoint:x1", nil),
		usesOf("CreateGlobalCluster", "cluster:x1 global-cluster:x1", nil),
		usesOf("AddTagsToResource", "cluster:x1 db:x1 global-cluster:x1 cluster-endpoint:x1", nil),
		usesOf("AddTagsToResource", "cluster:x1 db:x1 global-cluster:x1 cluster-endpoint:x1", merged(byRDS, facts{"aws:TagKeys": {"team", api.GreenTag}})),
		usesOf("DeleteDBClusterEndpoint", "cluster-endpoint:x1", byRDS),
		usesOf("DeleteDBInstance", "db:x1", merged(byRDS, ownGreen)),
		usesOf("DeleteDBCluster RemoveFromGlobalCluster", "cluster:x1", merged(byRDS, ownGreen)),
		usesOf("DeleteGlobalCluster RemoveFromGlobalCluster", "global-cluster:x1", merged(byRDS, ownGreen)),
	)
	for _, known := range []facts{optedIn, ownGreen, byRDS} {
		wantAllowed(t, granted, "blue-green", true,
			usesOf("ModifyDBInstance PromoteReadReplica", "db:x1", known),
			usesOf("ModifyDBCluster PromoteReadReplicaDBCluster", "cluster:x1", known),
			usesOf("ModifyGlobalCluster", "global-cluster:x1", known))
	}
	for role, policy := range granted {
		for _, p := range policy {
			if strings.Contains(p.resource, "-green-") {
				t.Errorf("%s goes by a partial name: %s", role, p)
			}
		}
	}
}

func TestNoRoleCanClaimOrDeleteAUsersDatabase(t *testing.T) {
	const (
		databases = "cluster:orders db:orders global-cluster:orders cluster:orders-green-1 db:orders-green-1"
		deletes   = "DeleteDBCluster DeleteDBInstance DeleteGlobalCluster RemoveFromGlobalCluster"
	)
	granted := permissions(t, featured(t))
	for role := range granted {
		wantAllowed(t, granted, role, false,
			usesOf("AddTagsToResource", databases, merged(optedIn, facts{"aws:TagKeys": {api.ManagedTag}})),
			usesOf("AddTagsToResource", databases, merged(optedIn, facts{"aws:TagKeys": {api.GreenTag}})),
			usesOf("ModifyDBCluster ModifyDBInstance ModifyGlobalCluster", databases, nil),
			usesOf(deletes, databases, merged(optedIn, ownGreen)), // a green that has become production
			usesOf(deletes, databases, merged(optedIn, byRDS)),    // the green of someone else's deployment
			usesOf("AddTagsToResource DeleteDBSnapshot DeleteDBClusterSnapshot", "snapshot:orders cluster-snapshot:preupgrade-orders", optedIn))
	}
}

func TestACopyHasWhatAWSLists(t *testing.T) {
	granted := permissions(t, featured(t))
	wantAllowed(t, granted, "rehearse", true,
		usesOf("RestoreDBClusterToPointInTime", "cluster-pg:p og:o subgrp:s", nil),
		usesOf("CreateDBInstance", "pg:p og:o subgrp:s", nil),
		usesOf("CreateTenantDatabase DeleteTenantDatabase", "db:stepup-copy-x", nil))
	wantAllowed(t, granted, sweeper, true, usesOf("DeleteTenantDatabase", "db:stepup-copy-x", nil))
}

func TestAutoScalingsReadersGoWithTheirCluster(t *testing.T) {
	granted, scaled := permissions(t, featured(t)), facts{"aws:ResourceTag/application-autoscaling:resourceId": {"cluster:app"}}
	wantAllowed(t, granted, "upgrade-primary", true, usesOf("ModifyDBInstance", "db:application-autoscaling-1", scaled))
	wantAllowed(t, granted, "restore-settings", true, usesOf("ModifyDBInstance RebootDBInstance", "db:application-autoscaling-1", scaled))
	wantAllowed(t, granted, "restore-settings", false,
		usesOf("ModifyDBInstance RebootDBInstance", "db:application-autoscaling-1", nil), usesOf("ModifyDBInstance RebootDBInstance", "db:orders", scaled))
}

func passing(role, service string) []use {
	return []use{{"iam:PassRole", arnOf("iam", "", "role/"+role), facts{"iam:PassedToService": {service}}}}
}

func usingKey(key string, known facts) []use {
	arn := arnOf("kms", homeRegion, "key/"+key)
	return []use{{"kms:CreateGrant", arn, known}, {"kms:DescribeKey", arn, known}}
}

var keyViaRDS = facts{"kms:ViaService": {"rds.us-east-1.amazonaws.com"}}

func TestRolesAndKeysGoOnlyToRDS(t *testing.T) {
	granted := permissions(t, featured(t))
	wantAllowed(t, granted, "blue-green", true, passing("any", "rds.amazonaws.com"), passing("any", "monitoring.rds.amazonaws.com"), usingKey("any", keyViaRDS))
	wantAllowed(t, granted, "blue-green", false, passing("any", "lambda.amazonaws.com"), usingKey("any", nil))
	wantAllowed(t, granted, "rehearse", true, usingKey("any", keyViaRDS))
	wantAllowed(t, granted, "prepare", false, passing("any", "rds.amazonaws.com"), usingKey("any", keyViaRDS))
}
