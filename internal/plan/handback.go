package plan

import (
	"slices"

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
