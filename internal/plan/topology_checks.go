package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// ManualGlobalMinor is AWS's procedure for the Aurora MySQL minors that a global database cannot take in place.
const ManualGlobalMinor = "Choose a minor that keeps the community MySQL version, or do it by hand: remove every secondary " +
	"from the global database, upgrade the primary, and add the regions again. stepup never detaches a region."

// Unsupported refuses, by name, a database that cannot be upgraded safely through these calls.
func Unsupported(db database.Database) api.Findings {
	refuse := func(what, fix string) api.Findings {
		return api.Findings{api.Block(api.UnsupportedDatabase, db.ID,
			fmt.Sprintf("%s is %s, which stepup does not upgrade.", db.ID, what), fix)}
	}
	known := slices.ContainsFunc([]string{"aurora", "postgres", "mysql", "mariadb", "oracle", "sqlserver", "db2"},
		func(family string) bool { return strings.HasPrefix(db.Engine, family) })
	switch {
	case db.Engine == "neptune":
		return refuse("a Neptune database", "Use Neptune's own upgrade procedure.")
	case db.Engine == "docdb":
		return refuse("a DocumentDB database", "Use DocumentDB's own upgrade procedure.")
	case strings.HasPrefix(db.Engine, "custom-"):
		return refuse("an RDS Custom database", "Upgrade it to a custom engine version of your own, by RDS Custom's procedure.")
	case !known:
		return refuse(fmt.Sprintf("a database of the engine %q", db.Engine), "Upgrade it in the RDS console.")
	case len(db.Members) == 0:
		return refuse("a global database with no primary cluster", "Add a cluster to it, or delete it.")
	case slices.ContainsFunc(db.Members, func(m database.Member) bool { return m.Traits.EngineMode == "serverless" }):
		return refuse("an Aurora Serverless v1 cluster", "Serverless v1 has reached its end of life. Convert it to a provisioned or Serverless v2 cluster first.")
	}
	return nil
}

func (d *draft) checkAhead() {
	if len(d.Hops) == 0 {
		return
	}
	for _, m := range d.Database.Members {
		switch {
		case version.Compare(m.Version, d.To) <= 0:
		case version.SameMajor(d.Database.Engine, m.Version, d.To):
			d.findings.Add(api.Warn(api.AlreadyPastTarget, m.ID,
				fmt.Sprintf("%s is on %s, past the target %s, and is left alone.", m.ID, m.Version, d.To),
				fmt.Sprintf("To have all members on one version, ask for %s.", m.Version)))
		default:
			d.findings.Add(api.Block(api.Downgrade, m.ID,
				fmt.Sprintf("%s is on %s, a later major than the target %s, and RDS cannot downgrade it.", m.ID, m.Version, d.To),
				fmt.Sprintf("Ask for %s or later.", m.Version)))
		}
	}
}

func (d *draft) checkStranded() {
	for _, m := range d.Database.Members {
		if stranded(d.Database, m) && (len(d.Steps) == 0 || !d.Request.Abandons(m)) {
			d.findings.Add(BrokenReplica(m))
		}
	}
}

// BrokenReplica reports a replica that an upgrade has left behind.
func BrokenReplica(m database.Member) api.Finding {
	state := m.Status
	if m.Replication != "" {
		state += ", replication " + m.Replication
	}
	return api.Block(api.ReplicaBroken, m.ID,
		fmt.Sprintf("The replica %s in %s has not followed its source: it is on %s (%s).", m.ID, m.Region, m.Lowest(), state),
		"Create a new replica from the source, move its readers over, and delete this one.", m.ID)
}

func (d *draft) checkConsent() {
	if hop, ok := d.firstMajor(); ok && !d.Request.AllowMajor {
		d.findings.Add(api.Block(api.MajorNotAllowed, d.Database.ID,
			fmt.Sprintf("%s to %s is a major upgrade, which can break applications and cannot be undone.", hop.From, hop.To),
			`Consent with "allowMajor": true, or --allow-major.`))
	}
}

func (d *draft) checkStrategy() {
	hasMinor := slices.ContainsFunc(d.Hops, func(h Hop) bool { return !h.Major })
	switch {
	case d.Request.Strategy != api.Managed:
	case d.Database.Kind != database.KindGlobal:
		d.findings.Add(api.Warn(api.StrategyUnsupported, d.Database.ID,
			d.Database.ID+" is not a global database, so the managed strategy does not apply, and it is upgraded in place.",
			"Leave strategy out."))
	case hasMinor && !managed(d.Facts):
		d.findings.Add(api.Block(api.StrategyUnsupported, d.Database.ID,
			"RDS takes a minor upgrade through the global call for Aurora PostgreSQL only, and this is "+d.Database.Engine+".",
			"Leave strategy out, to upgrade member by member."))
	}
}

func (d *draft) checkReplicas() {
	db := d.Database
	if len(db.Outsiders) > 0 {
		d.findings.Add(api.Warn(api.ReplicaNotIncluded, db.ID,
			"Replicas of another engine or account are not upgraded with it: "+strings.Join(db.Outsiders, ", ")+".",
			"Check that they can follow the new version, and upgrade them first if not.", db.Outsiders...))
	}
	if len(db.Greens) > 0 {
		d.findings.Add(api.Warn(api.GreenKept, db.ID,
			"An earlier run's green still follows "+db.ID+". It is billed, and RDS may refuse an upgrade in place while it is there.",
			`Ask for "strategy": "blue-green", which adopts it; or delete its deployment with --delete-target.`, db.Greens...))
	}
	hop, major := d.firstMajor()
	for _, m := range db.Members {
		switch {
		case !major || m.Role != database.Replica || stranded(db, m):
		case db.Engine == "postgres" && depth(db, m.ARN) > 1:
			d.findings.Add(api.Block(api.CascadingReplica, m.ID,
				m.ID+" is a replica of a replica, and RDS does not support a PostgreSQL major with those.",
				"Delete or promote it first, and create it again afterwards.", m.ID))
		case endedBy(db, m, hop):
			finding := api.Block(api.ReplicaWouldEnd, m.ID,
				fmt.Sprintf("The major upgrade to %s is expected to end the replication of %s in %s.", hop.To, m.ID, m.Region),
				fmt.Sprintf(`Delete or promote it first, or consent with "abandonReplicas": [%q] and recreate it afterwards.`, m.ID), m.ID)
			if d.Request.Abandons(m) {
				finding.Severity, finding.Fix = api.Warning, "Recreate it afterwards. Until then the outcome is unfinished."
			}
			d.findings.Add(finding)
		case version.IsAurora(db.Engine) && !version.IsPostgres(db.Engine):
			d.findings.Add(api.Warn(api.BinlogReplica, m.ID,
				m.ID+" follows its source by binary log, and takes the major first.",
				"Stop writes for the upgrade, keep binlog_format on in the new groups, and reboot the source's writer afterwards."))
		}
	}
}

func (d *draft) checkGlobal() {
	db := d.Database
	if db.Kind != database.KindGlobal {
		return
	}
	postgres := version.IsPostgres(db.Engine)
	for _, hop := range d.Hops {
		if !hop.Major && !postgres && len(db.Members) > 1 {
			d.findings.Add(api.Warn(api.GlobalMinorMayRefuse, db.ID,
				fmt.Sprintf("RDS refuses many Aurora MySQL minors on a global database, and its catalogue does not say whether %s is one. A refusal changes nothing.", hop.To),
				"If it is refused: "+strings.ToLower(ManualGlobalMinor[:1])+ManualGlobalMinor[1:]))
		}
	}
	hop, major := d.firstMajor()
	if !major {
		return
	}
	for _, m := range db.Members {
		if value, group, set := d.value(m, "rds.global_db_rpo"); set && postgres && value != "-1" {
			d.findings.Add(api.Block(api.GlobalRPOSet, m.ID,
				fmt.Sprintf("rds.global_db_rpo is %s in %s, and RDS refuses a global major while it is set.", value, group.Name),
				fmt.Sprintf("Reset it, and set it again afterwards: aws rds reset-db-cluster-parameter-group --region %s --db-cluster-parameter-group-name %s --parameters ParameterName=rds.global_db_rpo,ApplyMethod=immediate",
					group.Region, shellWord(group.Name)),
				"rds.global_db_rpo"))
		}
		if value, group, set := d.value(m, "lower_case_table_names"); set && value != "0" {
			finding := api.Block(api.LowerCaseTableNames, m.ID,
				fmt.Sprintf("lower_case_table_names is %s in %s. A global major starts on default groups, and needs it at its default.", value, group.Name),
				"Reset it and reboot, if your applications allow. Otherwise remove the secondaries, upgrade the primary alone, and add the regions again.",
				"lower_case_table_names")
			if version.Major(db.Engine, hop.From) != "5.7" { // AWS documents the refusal for version 2 only
				finding.Severity = api.Warning
			}
			d.findings.Add(finding)
		}
	}
}

func (d *draft) checkLogicalReplication() {
	if _, major := d.firstMajor(); major && d.isOn(d.Database.Primary(), "rds.logical_replication") {
		d.findings.Add(api.Warn(api.LogicalReplicationOn, d.Database.Primary().ID,
			"rds.logical_replication is on. A logical replication slot or a pglogical node makes RDS roll a major back, and its API shows neither.",
			"Run SELECT slot_name, database FROM pg_replication_slots WHERE slot_type = 'logical'; stop each slot's consumer and drop it. stepup never drops one.",
			"rds.logical_replication"))
	}
}

func (d *draft) checkIntegrations() {
	hop, major := d.firstMajor()
	if !major || len(d.Integrations) == 0 || !version.IsPostgres(d.Database.Engine) {
		return
	}
	finding := api.Warn(api.IntegrationAttached, d.Database.ID,
		"A zero-ETL integration reads from this database, and does not survive every PostgreSQL major.",
		"Delete the integration first, and create it again afterwards.", d.Integrations...)
	if d.Database.Engine == "postgres" && version.Compare(hop.From, "17") < 0 {
		finding.Severity, finding.Summary = api.Blocker, "A zero-ETL integration reads from this database, which RDS does not allow during a major from PostgreSQL 16 or earlier."
	}
	d.findings.Add(finding)
}
