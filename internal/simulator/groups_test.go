package simulator_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/simulator"
)

func TestParameterGroupIsCreatedFilledAndSentWithAMajor(t *testing.T) {
	w := newWorld(t, "instances: [{id: app, engine: postgres, version: '15.10', parameterGroup: old}]")
	create := func() error {
		return errOf(w.CreateDBParameterGroup(t.Context(), &rds.CreateDBParameterGroupInput{
			DBParameterGroupName: new("new"), DBParameterGroupFamily: new("postgres16"), Description: new("new"),
		}))
	}
	set := func(group, name, value string, method types.ApplyMethod) error {
		return errOf(w.ModifyDBParameterGroup(t.Context(), &rds.ModifyDBParameterGroupInput{
			DBParameterGroupName: &group, Parameters: []types.Parameter{{ParameterName: &name, ParameterValue: &value, ApplyMethod: method}},
		}))
	}
	w.accepted(create())
	w.refused(create(), "DBParameterGroupAlreadyExists", "")
	w.refused(set("default.postgres16", "work_mem", "64", "immediate"), badValue, "Cannot modify a default parameter group.")
	w.refused(set("new", "vacuum_defer_cleanup_age", "1", "immediate"), badValue, "Could not find parameter with name")
	w.refused(set("new", "max_connections", "100", "immediate"), combination, "static parameter")
	w.refused(set("new", "data_directory", "/", "pending-reboot"), badValue, "cannot be modified")
	w.refused(set("new", "work_mem", "63", "immediate"), badValue, "allowed values")
	w.accepted(set("new", "log_min_duration_statement", "-1", "immediate"))
	w.accepted(set("new", "rds.force_ssl", "1", "immediate"))

	// rds.force_ssl is at its default, so Source "user" hides it.
	user := must(w.DescribeDBParameters(t.Context(), &rds.DescribeDBParametersInput{DBParameterGroupName: new("new"), Source: new("user")}))
	equal(t, len(user.Parameters), 1)

	must(w.ModifyDBInstance(t.Context(), &rds.ModifyDBInstanceInput{
		DBInstanceIdentifier: new("app"), EngineVersion: new("16.8"), DBParameterGroupName: new("new"),
		AllowMajorVersionUpgrade: new(true), ApplyImmediately: new(true),
	}))
	equal(t, w.truth("app").ParameterGroup, "old")
	w.wait(time.Hour)
	app := w.instance("app")
	equal(t, *app.DBParameterGroups[0].DBParameterGroupName, "new")
	equal(t, *app.OptionGroupMemberships[0].OptionGroupName, "default:postgres-16")
}

func TestClusterParameterGroups(t *testing.T) {
	w := newWorld(t, oneCluster+"catalogue: {parameters: [{name: aaa, families: [aurora-postgresql16], default: x}]}")
	must(w.CreateDBClusterParameterGroup(t.Context(), &rds.CreateDBClusterParameterGroupInput{
		DBClusterParameterGroupName: new("new"), DBParameterGroupFamily: new("aurora-postgresql16"), Description: new("new"),
	}))
	must(w.ModifyDBClusterParameterGroup(t.Context(), &rds.ModifyDBClusterParameterGroupInput{
		DBClusterParameterGroupName: new("new"),
		Parameters:                  []types.Parameter{{ParameterName: new("rds.logical_replication"), ParameterValue: new("1"), ApplyMethod: "pending-reboot"}},
	}))
	equal(t, w.sim.Groups()[0].Parameters, map[string]string{"rds.logical_replication": "1"})
	equal(t, len(must(w.DescribeDBClusterParameterGroups(t.Context(), nil)).DBClusterParameterGroups), 2)
	defaults := must(w.DescribeEngineDefaultClusterParameters(t.Context(), &rds.DescribeEngineDefaultClusterParametersInput{
		DBParameterGroupFamily: new("aurora-postgresql16"),
	}))
	equal(t, *defaults.EngineDefaults.Parameters[0].ParameterValue, "x")
	w.refused(errOf(w.in(west).DescribeDBClusterParameters(t.Context(), &rds.DescribeDBClusterParametersInput{DBClusterParameterGroupName: new("new")})),
		"DBParameterGroupNotFound", "")
}

func TestOptionGroups(t *testing.T) {
	w := newWorld(t, "")
	offered := must(w.DescribeOptionGroupOptions(t.Context(), &rds.DescribeOptionGroupOptionsInput{EngineName: new("mysql"), MajorEngineVersion: new("8.4")}))
	equal(t, len(offered.OptionGroupOptions), 1)
	must(w.CreateOptionGroup(t.Context(), &rds.CreateOptionGroupInput{
		OptionGroupName: new("new"), EngineName: new("mysql"), MajorEngineVersion: new("8.4"), OptionGroupDescription: new("new"),
	}))
	include := func(option types.OptionConfiguration) error {
		return errOf(w.ModifyOptionGroup(t.Context(), &rds.ModifyOptionGroupInput{
			OptionGroupName: new("new"), OptionsToInclude: []types.OptionConfiguration{option},
		}))
	}
	w.refused(include(types.OptionConfiguration{OptionName: new("MEMCACHED")}), badValue, "MEMCACHED")
	w.accepted(include(types.OptionConfiguration{
		OptionName: new("MARIADB_AUDIT_PLUGIN"), VpcSecurityGroupMemberships: []string{"sg-1"},
		OptionSettings: []types.OptionSetting{{Name: new("SERVER_AUDIT_EVENTS"), Value: new("CONNECT")}},
	}))
	equal(t, w.sim.Groups()[0].Options, []simulator.Option{{
		Name: "MARIADB_AUDIT_PLUGIN", SecurityGroups: []string{"sg-1"}, Settings: map[string]string{"SERVER_AUDIT_EVENTS": "CONNECT"},
	}})
	groups := must(w.DescribeOptionGroups(t.Context(), &rds.DescribeOptionGroupsInput{OptionGroupName: new("new")})).OptionGroupsList
	equal(t, *groups[0].Options[0].OptionSettings[0].Value, "CONNECT")
}
