package main

import (
	"regexp"
	"slices"
)

// RDS uses a database's own IAM roles and KMS key only if the caller may hand them over.

const (
	roleARN = `^arn:aws[a-z-]*:iam::\d{12}:role/[\w+=,.@/-]+$`
	keyARN  = `^arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/[\w-]+$`
)

func (c config) checkRolesAndKeys(root checker) {
	for _, list := range []struct {
		field, shape, kind string
		values             []string
	}{
		{"optionRoleArns", roleARN, "IAM role", c.OptionRoleARNs},
		{"features.monitoringRoleArns", roleARN, "IAM role", c.Features.MonitoringRoleARNs},
		{"features.databaseKeyArns", keyARN, "KMS key", c.Features.DatabaseKeyARNs},
	} {
		for _, value := range list.values {
			root.require(regexp.MustCompile(list.shape).MatchString(value), list.field, "%q does not fit: give the whole ARN of one %s, without wildcards", value, list.kind)
		}
	}
}

// passOptionRoles is for a function that writes an option with a role, or attaches its group.
func (c config) passOptionRoles(f function) []grant {
	needing := actions("rds", "ModifyOptionGroup", "ModifyDBInstance", "RestoreDBInstanceToPointInTime")
	if !slices.ContainsFunc(f.grants, func(g grant) bool { return g.has(needing...) }) {
		return nil
	}
	return passRoles(c.OptionRoleARNs, "rds.amazonaws.com")
}

func (f features) passMonitoringRoles() []grant {
	return passRoles(listedOr(f.MonitoringRoleARNs, "arn:${Partition}:iam::${Account}:role/*"), "rds.amazonaws.com", "monitoring.rds.amazonaws.com")
}

func passRoles(roles []string, services ...string) []grant {
	if len(roles) == 0 {
		return nil
	}
	return []grant{{actions("iam", "PassRole"), roles, conditions{"StringEquals": {"iam:PassedToService": services}}}}
}

func (f features) useKeys() []grant {
	keys := listedOr(f.DatabaseKeyARNs, "arn:${Partition}:kms:*:${Account}:key/*")
	if len(keys) == 0 {
		return nil
	}
	return []grant{{actions("kms", "CreateGrant", "DescribeKey"), keys, conditions{"StringLike": {"kms:ViaService": {"rds.*"}}}}}
}

// listedOr tells a list that is left out from an empty one, which allows nothing.
func listedOr(listed []string, pattern string) []string {
	if listed == nil {
		return []string{pattern}
	}
	return listed
}
