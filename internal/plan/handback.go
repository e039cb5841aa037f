package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// HandBack returns the values that now describe the database, in Terraform's and CloudFormation's
// names (which the CDK's low-level constructs share), and the work that RDS leaves to its owner.
func HandBack(db database.Database, p Plan) *api.HandBack {
	h := &api.HandBack{Terraform: []api.Declaration{}, CloudFormation: []api.Declaration{}, ToDo: toDo(db, p)}
	type value struct{ terraform, cloudFormation, text string }
	declare := func(ref database.Ref, terraformType, cloudFormationType string, values ...value) {
		tf := api.Declaration{Type: terraformType, Resource: ref.ID, Region: ref.Region, Values: map[string]string{}}
		cfn := api.Declaration{Type: cloudFormationType, Resource: ref.ID, Region: ref.Region, Values: map[string]string{}}
		for _, v := range values {
			if !database.IsDefaultGroup(v.text) {
				tf.Values[v.terraform], cfn.Values[v.cloudFormation] = v.text, v.text
			}
		}
		if len(tf.Values) > 0 {
			h.Terraform, h.CloudFormation = append(h.Terraform, tf), append(h.CloudFormation, cfn)
		}
	}
	engineVersion := func(v string) value { return value{"engine_version", "EngineVersion", v} }

	if db.Kind == database.KindGlobal {
		declare(db.Ref, "aws_rds_global_cluster", "AWS::RDS::GlobalCluster", engineVersion(db.Primary().Version))
	}
	for _, m := range db.Members {
		if m.Kind == database.KindInstance {
			declare(m.Ref, "aws_db_instance", "AWS::RDS::DBInstance", engineVersion(m.Version),
				value{"parameter_group_name", "DBParameterGroupName", m.ParameterGroup}, value{"option_group_name", "OptionGroupName", m.OptionGroup})
			continue
		}
		declare(m.Ref, "aws_rds_cluster", "AWS::RDS::DBCluster", engineVersion(m.Version),
			value{"db_cluster_parameter_group_name", "DBClusterParameterGroupName", m.ParameterGroup})
		for _, i := range m.Instances {
			declare(i.Ref, "aws_rds_cluster_instance", "AWS::RDS::DBInstance", value{"db_parameter_group_name", "DBParameterGroupName", i.ParameterGroup})
		}
	}
	return h
}

func toDo(db database.Database, p Plan) []string {
	work := []string{}
	// Groups are owed only after a major, whose run did not live to give this list.
	finishesMajor := len(p.Owed) > 0
	if version.IsPostgres(db.Engine) {
		analyzed := slices.ContainsFunc(p.Steps, func(s api.Step) bool { return s.Action == api.Analyze && s.Status == api.StepDone })
		if !analyzed && (finishesMajor || !version.SameMajor(db.Engine, p.From, db.Primary().Version)) {
			work = append(work, "Run ANALYZE in every database now: a major upgrade leaves the planner without statistics (stepup finish --dsn DSN).")
		}
		if finishesMajor || p.From != db.Primary().Version {
			work = append(work, "Update the extensions in every database with ALTER EXTENSION ... UPDATE (stepup finish --dsn DSN --update-extensions).")
		}
	}
	if finishesMajor || slices.ContainsFunc(p.Steps, func(s api.Step) bool { return s.Action == api.CarryGroups }) {
		work = append(work, "Import the new groups into your infrastructure code. Keep the old ones while you keep the snapshot: a restore needs them.")
	}
	return work
}

// Restore returns the commands that bring a snapshot of the primary back as a new database.
func Restore(db database.Database, snapshot Snapshot) *api.Restore {
	m := db.Primary()
	restored := Slug(m.ID, 50) + "-restored"
	var commands []string
	command := func(action string, flags ...string) {
		words := []string{"aws", "rds", action, "--region", m.Region}
		for pair := range slices.Chunk(flags, 2) {
			if !database.IsDefaultGroup(pair[1]) {
				words = append(words, "--"+pair[0])
				for word := range strings.FieldsSeq(pair[1]) {
					words = append(words, ShellWord(word))
				}
			}
		}
		commands = append(commands, strings.Join(words, " "))
	}
	// The groups in use fit the snapshot only while the primary is on its major.
	group := func(name string) string {
		if !version.SameMajor(db.Engine, m.Version, snapshot.Version) {
			return ""
		}
		return name
	}
	network := []string{"db-subnet-group-name", m.Traits.SubnetGroup, "vpc-security-group-ids", strings.Join(m.Traits.SecurityGroups, " ")}

	if m.Kind == database.KindInstance {
		command("restore-db-instance-from-db-snapshot", append([]string{
			"db-instance-identifier", restored, "db-snapshot-identifier", snapshot.Name, "db-instance-class", m.Class,
			"db-parameter-group-name", group(m.ParameterGroup), "option-group-name", group(m.OptionGroup),
		}, network...)...)
	} else {
		// Without a version RDS restores to the region's default one.
		flags := append([]string{
			"db-cluster-identifier", restored, "snapshot-identifier", snapshot.Name, "engine", db.Engine, "engine-version", snapshot.Version,
			"db-cluster-parameter-group-name", group(m.ParameterGroup), "db-cluster-instance-class", m.Traits.ClusterClass,
		}, network...)
		if t := m.Traits; t.MaxCapacity > 0 {
			flags = append(flags, "serverless-v2-scaling-configuration", fmt.Sprintf("MinCapacity=%g,MaxCapacity=%g", t.MinCapacity, t.MaxCapacity))
		}
		command("restore-db-cluster-from-snapshot", flags...)
		if i := slices.IndexFunc(m.Instances, func(i database.Instance) bool { return i.Writer }); i >= 0 && version.IsAurora(db.Engine) {
			command("create-db-instance", "db-instance-identifier", restored+"-1", "db-cluster-identifier", restored, "engine", db.Engine,
				"db-instance-class", m.Instances[i].Class, "db-parameter-group-name", group(m.Instances[i].ParameterGroup))
		}
	}
	return &api.Restore{Snapshot: snapshot.Name, Commands: commands, Loses: fmt.Sprintf(
		"Every write after %s. The restore is a new database with a new endpoint, and without replicas or other regions. "+
			"RDS may restore a version that is out of support, or an earlier Aurora PostgreSQL minor, only on a later one.",
		snapshot.Taken.UTC().Format(time.RFC3339))}
}
