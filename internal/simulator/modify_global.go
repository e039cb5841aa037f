package simulator

import (
	"slices"
)

func (r *RDS) modifyGlobalCluster(req *request) (any, error) {
	g, err := r.lookUpGlobal(req)
	if err != nil {
		return nil, err
	}
	if req.region != g.primary().region && !r.switches.GlobalCallAnyRegion {
		return nil, globalNotFound(g.id)
	}
	if err := r.upgradeGlobal(req, g); err != nil {
		return nil, err
	}
	return struct{ GlobalCluster globalXML }{r.globalXML(g)}, nil
}

func (r *RDS) upgradeGlobal(req *request, g *global) error {
	version, primary := req.Get("EngineVersion"), g.primary()
	starting := primary.attempt != nil && primary.attempt.record.Start.IsZero() && primary.attempt.to.name() == version
	done := !slices.ContainsFunc(g.members, func(db *database) bool { return db.version != version })
	switch {
	case (starting || done) && r.switches.RepeatAccepted:
		return nil
	case slices.ContainsFunc(g.members, func(db *database) bool { return db.attempt != nil }):
		return globalBusy(g, r.upgradingStatus())
	case version == "" && req.Has("DeletionProtection"): // accepted, though nothing here depends on it
		return nil
	case version == "" || done:
		return refuse(codeCombination, "No modifications were requested")
	}
	if err := r.checkGlobalState(g); err != nil {
		return err
	}

	var to *engineVersion
	for _, db := range where(g.members, func(db *database) bool { return db.version != version }) {
		var err error
		if to, err = r.target(db, version); err != nil {
			return err
		}
		if err := r.checkGlobalCall(req, db, to); err != nil {
			return err
		}
	}
	if err := r.refuseUninstalled(g.primary(), to); err != nil {
		return err
	}
	var doom *UpgradeFault
	if reason := r.blockingParameter(g, to); reason != "" {
		if !r.switches.LateRefusals {
			return refuse(codeCombination, "%s", reason)
		}
		doom = &UpgradeFault{Outcome: RolledBack, Hidden: true, Reason: reason}
	}
	r.launchGlobal(g, to, r.scenario.Timing.startLag(), doom)
	return nil
}

func (r *RDS) checkGlobalCall(req *request, db *database, to *engineVersion) error {
	major := to.Major != r.versionOf(db).Major
	switch rule := r.switches.GlobalMinor; {
	case major && !req.flag("AllowMajorVersionUpgrade"):
		return majorNotAllowed()
	case !major && rule == refused2024:
		return refuse(codeValue, "ModifyGlobalCluster only supports Major Version Upgrades. "+
			"To patch the members of your global cluster to a newer minor version you need to call ModifyDbCluster in each one of them.")
	case !major && rule == refused2025:
		return refuse(codeValue, "ModifyGlobalCluster doesn't support minor version upgrades for Aurora global databases.")
	case !major && (rule == refused2026 || db.engine != auroraPostgres):
		return refuse(codeValue, "Amazon RDS can't perform minor version upgrades through ModifyGlobalCluster for this database engine.")
	case !db.ready():
		return r.clusterBusy(db.status)
	}
	return r.checkFitness(db, to, "")
}

func (r *RDS) checkGlobalState(g *global) error {
	if status := r.globalStatus(g); status != statusAvailable && (g.failover == "" || !r.switches.UpgradeDuringFailover) {
		return globalBusy(g, status)
	}
	if g.failover != "" && !r.switches.UpgradeDuringFailover {
		return globalBusy(g, g.failover)
	}
	return nil
}

func globalBusy(g *global, status string) error {
	return refuse(codeGlobalState, "Global cluster %s is %s and can't be modified.", g.id, status)
}

// blockingParameter explains the setting, if any, that rules out a global major.
func (r *RDS) blockingParameter(g *global, to *engineVersion) string {
	for _, db := range g.members {
		from, values := r.versionOf(db).Major, db.group.parameters
		switch {
		case from == to.Major:
		case values["rds.global_db_rpo"] != "":
			return "A major version upgrade isn't supported while rds.global_db_rpo is set on " + db.id + "."
		case from == "5.7" && values["lower_case_table_names"] != "" && values["lower_case_table_names"] != "0":
			return "An in-place major version upgrade of a global database isn't supported while lower_case_table_names is set on " + db.id + "."
		}
	}
	return ""
}

// checkMemberMinor refuses a minor that a global database's member cannot take.
func (r *RDS) checkMemberMinor(db *database, to *engineVersion) error {
	if db.engine == auroraMySQL && !r.mysqlMinorPasses(db.version, to.name()) {
		return refuse(codeValue, "In-place minor version upgrade of Aurora MySQL global database cluster '%[1]s' to Aurora MySQL engine version %[2]s isn't supported. "+
			"The selected target version %[2]s supports a higher version of community MySQL that introduces changes incompatible with previous minor versions of Aurora MySQL. "+
			"See the Aurora documentation for how to perform a minor version upgrade on global database clusters.", db.id, to.name())
	}
	if db.writer && slices.ContainsFunc(db.global.members[1:], func(secondary *database) bool { return below(secondary.version, to.name()) }) {
		return refuse(codeValue, "Cannot upgrade DB cluster '%s' to engine version %s as global replica(s) are running lower version. "+
			"Please upgrade global replicas first before upgrading the primary member.", db.id, to.name())
	}
	return nil
}

// mysqlMinorPasses takes the wide reading of the guide: a new series from 2.12
// or 3.03 on needs the secondaries rebuilt.
func (r *RDS) mysqlMinorPasses(from, to string) bool {
	if rule := r.switches.MySQLGlobalMinors; rule == allMinors || rule == noMinors {
		return rule == allMinors
	}
	a, b := auroraRelease(from), auroraRelease(to)
	if len(a) < 2 || len(b) < 2 {
		return true
	}
	return a[1] == b[1] || b[0] == 2 && b[1] < 12 || b[0] == 3 && b[1] < 3
}
