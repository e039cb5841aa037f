package main

import (
	"crypto/x509"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3assets"
	"github.com/aws/jsii-runtime-go"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect"
)

// features are the parts that a stack has only if its configuration asks, so that the default roles stay small.
type features struct {
	Rehearsal bool        `json:"rehearsal"`
	BlueGreen bool        `json:"blueGreen"`
	SQL       *sqlFeature `json:"sql"`
	// MonitoringRoleARNs are the Enhanced Monitoring roles that green may get, and DatabaseKeyARNs the
	// keys that a copy or green may be encrypted with. A list that is left out means any in the account.
	MonitoringRoleARNs []string `json:"monitoringRoleArns"`
	DatabaseKeyARNs    []string `json:"databaseKeyArns"`
}

// sqlFeature puts one function in the databases' network, with access to the named secrets.
type sqlFeature struct {
	SubnetIDs        []string `json:"subnetIds"`
	SecurityGroupIDs []string `json:"securityGroupIds"`
	SecretARNs       []string `json:"secretArns"`
	// KeyARNs are the customer managed keys, if any, that those secrets are encrypted with.
	KeyARNs []string `json:"keyArns"`
	// CABundle is the path of RDS's certificate bundle. Without it, TLS is required but not verified.
	CABundle string `json:"caBundle"`
}

func (s *sqlFeature) check(c checker) {
	if s.CABundle != "" {
		bundle, err := os.ReadFile(s.CABundle)
		c.require(err == nil && x509.NewCertPool().AppendCertsFromPEM(bundle), "caBundle", "%s is not a readable file of PEM certificates: give the path of RDS's bundle", s.CABundle)
	}
	for _, list := range []struct {
		field, shape, example string
		values                []string
	}{
		{"subnetIds", `^subnet-[0-9a-f]+$`, "subnet-0123456789abcdef0", s.SubnetIDs},
		{"securityGroupIds", `^sg-[0-9a-f]+$`, "sg-0123456789abcdef0", s.SecurityGroupIDs},
		{"secretArns", `^arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\d{12}:secret:[^*?\s]+$`, "a secret's whole ARN, without wildcards", s.SecretARNs},
		{"keyArns", keyARN, "a KMS key's ARN", s.KeyARNs},
	} {
		c.require(len(list.values) > 0 || list.field == "keyArns", list.field, "list at least one, such as %s", list.example)
		for _, value := range list.values {
			c.require(regexp.MustCompile(list.shape).MatchString(value), list.field, "%q does not fit: give %s", value, list.example)
		}
	}
}

// off names the features that requests are refused for.
func (f features) off() []string {
	var off []string
	for name, on := range map[string]bool{api.FeatureRehearsal: f.Rehearsal, api.FeatureBlueGreen: f.BlueGreen, api.FeatureSQL: f.SQL != nil} {
		if !on {
			off = append(off, name)
		}
	}
	return slices.Sorted(slices.Values(off))
}

const (
	sweeper   = "sweep"
	inspector = "inspect-database"
)

// optional lists the functions that the definition names and a stack may lack. A request that would
// reach one is refused at planning.
var optional = []string{"rehearse", "blue-green", reverter, inspector}

// functions returns the stack's functions, with what the features add to them.
func (f features) functions() []function {
	all := slices.Clone(functions)
	if f.Rehearsal {
		for i := range all {
			all[i].grants = slices.Concat(all[i].grants, onCopies[all[i].name])
		}
		all = append(all,
			function{name: "rehearse", sendsSQL: true, grants: slices.Concat(checkpoint, isolateCopies, makeCopies, removeCopies, f.useKeys(), []grant{heedCancel, readDatabase})})
	}
	if sweep := f.sweepFunction(); sweep.grants != nil {
		all = append(all, sweep)
	}
	if f.BlueGreen {
		restore := slices.IndexFunc(all, func(f function) bool { return f.name == "restore-settings" })
		all[restore].grants = slices.Concat(all[restore].grants, resumeJobs)
		all = append(all, function{name: "blue-green", sendsSQL: true, grants: slices.Concat(checkpoint, keepWayBacks, deployments, resumeJobs, []grant{ifManaged("RebootDBInstance", "db:*")}, f.useKeys(), f.passMonitoringRoles(), onGreen(readAttempts), []grant{readEvents, heedCancel, readDatabase, readAlarms, readMetrics})})
		for i := range all {
			all[i].grants = slices.Concat(all[i].grants, onGreen(all[i].grants))
		}
	}
	if f.BlueGreen || f.Rehearsal {
		all = append(all, f.wayBackFunction())
	}
	if sql := f.SQL; sql != nil {
		grants := []grant{{actions: actions("secretsmanager", "GetSecretValue"), on: sql.SecretARNs}, joinNetwork}
		if len(sql.KeyARNs) > 0 {
			grants = append(grants, grant{actions("kms", "Decrypt"), sql.KeyARNs, conditions{"StringLike": {"kms:ViaService": {"secretsmanager.*"}}}})
		}
		all = append(all, function{name: inspector, grants: grants, network: sql})
	}
	return all
}

// A copy needs no opt-in. Changing, tagging and deleting one go by its name, which is no database of the user's.
const (
	copyCluster  = "cluster:" + api.CopyPrefix + "*"
	copyInstance = "db:" + api.CopyPrefix + "*"
	// copySeed is the snapshot that an instance without backups is copied through.
	copySeed = "snapshot:" + api.CopyPrefix + "*"
)

var (
	listCopyLogs = onRDS("DescribeDBLogFiles", copyInstance)
	readCopyLogs = []grant{listCopyLogs, onRDS("DownloadDBLogFilePortion", copyInstance)}
	modifyCopies = []grant{onRDS("ModifyDBCluster", copyCluster), onRDS("ModifyDBInstance", copyInstance)}

	// onCopies is what the workflow's own functions need to take a copy through their states.
	onCopies = map[string][]grant{
		"prepare":            {listCopyLogs},
		"upgrade-primary":    slices.Concat(modifyCopies, readCopyLogs),
		"poll-status":        readCopyLogs,
		"check-upgrade-logs": readCopyLogs,
		"restore-settings":   {onRDS("RebootDBCluster", copyCluster), onRDS("RebootDBInstance", copyInstance)},
	}

	makeCopies = []grant{
		ifManaged("RestoreDBClusterToPointInTime", "cluster:*"), onRDS("RestoreDBClusterToPointInTime", copyCluster, "cluster-pg:*", "og:*", "subgrp:*"),
		onRDS("CreateDBInstance", copyCluster, copyInstance, "pg:*", "og:*", "subgrp:*"),
		onRDS("CreateTenantDatabase", copyInstance), // a multi-tenant Oracle instance comes and goes with its tenants
		ifManaged("RestoreDBInstanceToPointInTime", "db:*"), onRDS("RestoreDBInstanceToPointInTime", copyInstance, "pg:*", "og:*", "subgrp:*"),
		ifManaged("CreateDBSnapshot", "db:*"), onRDS("CreateDBSnapshot", copySeed),
		onRDS("RestoreDBInstanceFromDBSnapshot", copySeed, copyInstance, "pg:*", "og:*", "subgrp:*"),
		{actions("rds", "AddTagsToResource"), inRDS(copyCluster, copyInstance, copySeed), onlyTags(api.CopyTag)},
	}
	removeCopies = []grant{
		{actions: actions("rds", "DescribeDBClusters", "DescribeDBInstances"), on: anything}, readSnapshots, listItems("copy"), putItems("copy"),
		onRDS("DeleteDBCluster", copyCluster), onRDS("DeleteDBInstance", copyInstance), onRDS("DeleteTenantDatabase", copyInstance),
		onRDS("DeleteDBClusterSnapshot", "cluster-snapshot:preupgrade-"+api.CopyPrefix+"*"), onRDS("DeleteDBSnapshot", copySeed),
	}

	// Lambda makes the function's network interfaces with its role. These actions take no resource.
	joinNetwork = grant{
		actions: actions("ec2", "CreateNetworkInterface", "DescribeNetworkInterfaces", "DescribeSubnets", "DeleteNetworkInterface",
			"AssignPrivateIpAddresses", "UnassignPrivateIpAddresses"),
		on: anything,
	}
)

func onlyTags(keys ...string) conditions {
	return conditions{"ForAllValues:StringEquals": {"aws:TagKeys": keys}}
}

// isOptional reports whether a placeholder of a definition may have no function.
func isOptional(placeholder string) bool {
	return slices.ContainsFunc(optional, func(name string) bool { return function{name: name}.placeholder() == placeholder })
}

// placeIn puts a function in a network that is given by its IDs, so that synthesis looks nothing up.
func placeIn(f awslambda.Function, network *sqlFeature) {
	f.Node().DefaultChild().(awslambda.CfnFunction).SetVpcConfig(&awslambda.CfnFunction_VpcConfigProperty{
		SubnetIds: jsii.Strings(network.SubnetIDs...), SecurityGroupIds: jsii.Strings(network.SecurityGroupIDs...),
	})
	if network.CABundle != "" { // a layer is unpacked under /opt
		folder, name := filepath.Dir(network.CABundle), filepath.Base(network.CABundle)
		code := awslambda.Code_FromAsset(&folder, &awss3assets.AssetOptions{Exclude: jsii.Strings("*", ".*", "!"+name)})
		f.AddLayers(awslambda.NewLayerVersion(f, new("Certificates"), &awslambda.LayerVersionProps{Code: code}))
		f.AddEnvironment(new(inspect.CABundleVariable), new("/opt/"+name), nil)
		f.InvalidateVersionBasedOn(awscdk.FileSystem_Fingerprint(&network.CABundle, nil)) // CDK's own hash ignores what a layer holds
	}
}

func (d *deployment) addSweep() {
	awsevents.NewRule(d.stack, new("Sweeps"), &awsevents.RuleProps{
		Description: new("stepup: remove the copies that are no longer wanted, and watch each way back"),
		Schedule:    awsevents.Schedule_Rate(awscdk.Duration_Hours(jsii.Number(1))),
	}).AddTarget(awseventstargets.NewLambdaFunction(d.functions[function{name: sweeper}.placeholder()], &awseventstargets.LambdaFunctionProps{DeadLetterQueue: d.deadLetters}))
}
