package inplace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// manualGlobalMinor is AWS's procedure for the Aurora MySQL minors that a global database cannot take in place.
const manualGlobalMinor = "Choose a minor that keeps the community MySQL version, or do it by hand: remove every secondary " +
	"from the global database, upgrade the primary, and add the regions again. stepup never detaches a region."

func checkStrategy(d *plan.Draft) {
	hasMinor := slices.ContainsFunc(d.Hops, func(h plan.Hop) bool { return !h.Major })
	switch {
	case d.Request.Strategy != api.Managed:
	case d.Database.Kind != database.KindGlobal:
		d.Findings.Add(api.Warn(api.StrategyUnsupported, d.Database.ID,
			d.Database.ID+" is not a global database, so the managed strategy does not apply, and it is upgraded in place.",
			"Leave strategy out."))
	case hasMinor && !version.IsPostgres(d.Database.Engine):
		d.Findings.Add(api.Block(api.StrategyUnsupported, d.Database.ID,
			"RDS takes a minor upgrade through the global call for Aurora PostgreSQL only, and this is "+d.Database.Engine+".",
			"Leave strategy out, to upgrade member by member."))
	}
}

func checkReplicas(d *plan.Draft) {
	db := d.Database
	if len(db.Outsiders) > 0 {
		d.Findings.Add(api.Warn(api.ReplicaNotIncluded, db.ID,
			"Replicas of another engine or account are not upgraded with it: "+strings.Join(db.Outsiders, ", ")+".",
			"Check that they can follow the new version, and upgrade them first if not.", db.Outsiders...))
	}
	if len(db.Greens) > 0 {
		d.Findings.Add(api.Warn(api.GreenKept, db.ID,
			"An earlier run's green still follows "+db.ID+". It is billed, and RDS may refuse an upgrade in place while it is there.",
			`Ask for "strategy": "blue-green", which adopts it; or delete its deployment with --delete-target.`, db.Greens...))
	}
	hop, major := d.FirstMajor()
	for _, m := range db.Members {
		switch {
		case !major || m.Role != database.Replica || plan.Stranded(db, m):
		case strings.HasPrefix(db.Engine, "db2"):
			d.Findings.Add(api.Block(api.ReplicaBlocksMajor, m.ID,
				m.ID+" is a replica, and RDS does not support a Db2 major while there is one.",
				"Delete or promote it first, and create it again afterwards.", m.ID))
		case db.Engine == "postgres" && plan.Depth(db, m.ARN) > 1:
			d.Findings.Add(api.Block(api.CascadingReplica, m.ID,
				m.ID+" is a replica of a replica, and RDS does not support a PostgreSQL major with those.",
				"Delete or promote it first, and create it again afterwards.", m.ID))
		case plan.EndedBy(db, m, hop):
			finding := api.Block(api.ReplicaWouldEnd, m.ID,
				fmt.Sprintf("The major upgrade to %s is expected to end the replication of %s in %s.", hop.To, m.ID, m.Region),
				fmt.Sprintf(`Delete or promote it first, or consent with "abandonReplicas": [%q] and recreate it afterwards.`, m.ID), m.ID)
			if d.Request.Abandons(m) {
				finding.Severity, finding.Fix = api.Warning, "Recreate it afterwards. Until then the outcome is unfinished."
			}
			d.Findings.Add(finding)
		case version.IsAurora(db.Engine) && !version.IsPostgres(db.Engine):
			d.Findings.Add(api.Warn(api.BinlogReplica, m.ID,
				m.ID+" follows its source by binary log, and gets the major upgrade first.",
				"Stop writes for the upgrade, keep binlog_format on in the new groups, and reboot the source's writer afterwards."))
		}
	}
}

func checkGlobal(d *plan.Draft) {
	db := d.Database
	if db.Kind != database.KindGlobal {
		return
	}
	postgres := version.IsPostgres(db.Engine)
	for _, hop := range d.Hops {
		if !hop.Major && !postgres && len(db.Members) > 1 {
			d.Findings.Add(api.Warn(api.GlobalMinorMayRefuse, db.ID,
				fmt.Sprintf("RDS refuses many Aurora MySQL minors on a global database, and its catalogue does not say whether %s is one. A refusal changes nothing.", hop.To),
				"If it is refused, you have two options. "+manualGlobalMinor))
		}
	}
	hop, major := d.FirstMajor()
	if !major {
		return
	}
	for _, m := range db.Members {
		if value, group, set := d.Value(m, "rds.global_db_rpo"); set && postgres && value != "-1" {
			d.Findings.Add(api.Block(api.GlobalRPOSet, m.ID,
				fmt.Sprintf("rds.global_db_rpo is %s in %s, and RDS refuses a global major while it is set.", value, group.Name),
				fmt.Sprintf("Reset it, and set it again afterwards: aws rds reset-db-cluster-parameter-group --region %s --db-cluster-parameter-group-name %s --parameters ParameterName=rds.global_db_rpo,ApplyMethod=immediate",
					group.Region, plan.ShellWord(group.Name)),
				"rds.global_db_rpo"))
		}
		if value, group, set := d.Value(m, "lower_case_table_names"); set && value != "0" {
			finding := api.Block(api.LowerCaseTableNames, m.ID,
				fmt.Sprintf("lower_case_table_names is %s in %s. A global major starts on default groups, and needs it at its default.", value, group.Name),
				"Reset it and reboot, if your applications allow. Otherwise remove the secondaries, upgrade the primary alone, and add the regions again.",
				"lower_case_table_names")
			if version.Major(db.Engine, hop.From) != "5.7" { // AWS documents the refusal for version 2 only
				finding.Severity = api.Warning
			}
			d.Findings.Add(finding)
		}
	}
}

func checkLogicalReplication(d *plan.Draft) {
	switch hop, major := d.FirstMajor(); {
	case !major || !d.IsOn(d.Database.Primary(), "rds.logical_replication"):
	case version.Compare(hop.From, "17") >= 0:
		d.Findings.Add(api.Warn(api.LogicalReplicationOn, d.Database.Primary().ID,
			"rds.logical_replication is on. RDS keeps a logical replication slot through this major only if its consumer has read everything, and its API shows no slots.",
			"Let each slot's consumer catch up, keep rds.logical_replication at 1 in the new version's group, and remove any pglogical node.",
			"rds.logical_replication"))
	default:
		d.Findings.Add(api.Warn(api.LogicalReplicationOn, d.Database.Primary().ID,
			"rds.logical_replication is on. A logical replication slot or a pglogical node makes RDS roll a major back, and its API shows neither.",
			"Run SELECT slot_name, database FROM pg_replication_slots WHERE slot_type = 'logical'; stop each slot's consumer and drop it. stepup never drops one.",
			"rds.logical_replication"))
	}
}

func checkIntegrations(d *plan.Draft) {
	hop, major := d.FirstMajor()
	if !major || len(d.Integrations) == 0 || !version.IsPostgres(d.Database.Engine) {
		return
	}
	finding := api.Warn(api.IntegrationAttached, d.Database.ID,
		"A zero-ETL integration reads from this database, and does not survive every PostgreSQL major.",
		"Delete the integration first, and create it again afterwards.", d.Integrations...)
	if d.Database.Engine == "postgres" && version.Compare(hop.From, "17") < 0 {
		finding.Severity, finding.Summary = api.Blocker, "A zero-ETL integration reads from this database, which RDS does not allow during a major from PostgreSQL 16 or earlier."
	}
	d.Findings.Add(finding)
}
