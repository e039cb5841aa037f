package simulator

import (
	"cmp"
	"slices"
)

// checkState refuses a modification that the database is in no state to take.
func (r *RDS) checkState(db *database, forVersion bool) error {
	if g := db.global; g != nil && db.attempt == nil {
		if err := r.checkGlobalState(g); err != nil {
			return err
		}
	}
	switch {
	case db.kind == KindCluster && !db.ready():
		return r.clusterBusy(db.status)
	case db.kind == KindCluster && db.attempt != nil:
		return r.clusterBusy(r.upgradingStatus())
	case db.status == statusStopped:
		return refuse(codeInstanceState, "You can't modify a stopped DB instance. Start the DB instance, and then modify it.")
	case db.attempt != nil && forVersion:
		return refuse(cmp.Or(r.switches.InProgressCode, codeCombination),
			"Cannot modify engine version because another engine version upgrade is already in progress")
	case db.attempt != nil || !db.ready():
		return instanceBusy()
	}
	return nil
}

func instanceBusy() error {
	return refuse(codeInstanceState, "Database instance is not in available state.")
}

func (r *RDS) clusterBusy(status string) error {
	return refuse(codeClusterState, pick(r.switches.NewerWording,
		"DB cluster isn't available for modification with status %s.",
		"DB cluster is not available for modification with status %s"), status)
}

// target resolves a requested version, and refuses one that cannot be reached.
func (r *RDS) target(db *database, version string) (*engineVersion, error) {
	// A bare major means its default minor, which need not be a valid target.
	to := cmp.Or(r.catalogue.find(db.engine, version), r.catalogue.defaultOf(db.engine, version, db.region))
	switch {
	case to == nil || to.statusIn(db.region) == Vanished && !below(to.name(), db.version):
		return nil, refuse(codeCombination, "Cannot find version %s for %s", version, db.engine)
	case to.statusIn(db.region) == Available && slices.Contains(r.versionOf(db).Targets, to.name()):
		return to, nil
	case r.switches.NewerWording:
		return nil, refuse(codeCombination, "Cannot find upgrade path from %s to %s.", db.version, to.name())
	case db.engine == auroraMySQL:
		return nil, refuse(codeCombination, "Cannot find upgrade target from %s with requested version %s.", db.version, to.name())
	}
	return nil, refuse(codeCombination, "Cannot upgrade %s from %s to %s", db.engine, db.version, to.name())
}

func (r *RDS) checkUpgrade(req *request, m modification) error {
	db := m.db
	switch {
	case m.major && db.global != nil:
		return refuse(codeCombination, "Major Version Upgrade isn't supported in a single member of a global cluster. Use ModifyGlobalCluster to upgrade all the members.")
	case m.major && !req.flag("AllowMajorVersionUpgrade"):
		return majorNotAllowed()
	case db.global != nil:
		if err := r.checkMemberMinor(db, m.to); err != nil {
			return err
		}
	}
	return cmp.Or(r.checkFitness(db, m.to, m.changes.Class), r.checkReplicaOrder(db, m.to, m.major))
}

func majorNotAllowed() error {
	return refuse(codeCombination, "The AllowMajorVersionUpgrade flag must be present when upgrading to a new major version.")
}

// checkFitness refuses a database that could not run the target. newClass, if
// given, is the class that the same request asks for.
func (r *RDS) checkFitness(db *database, to *engineVersion, newClass string) error {
	current := r.versionOf(db)
	major := to.Major != current.Major
	if db.serverlessV1 {
		return refuse(codeValue, "The engine mode serverless you requested is currently unavailable.")
	}
	if db.kind == KindCluster && !r.hasHealthyWriter(db, major) {
		return refuse(codeClusterState, "Cannot modify engine version without a healthy primary instance in DB cluster: %s", db.id)
	}
	for _, instance := range db.instances() {
		if instance.cluster != nil && instance.pending.Class != "" {
			return refuse(codeInstanceState, "Cannot modify engine version because there is a pending orderable config change for DB instance: %s", instance.id)
		}
		if !instance.ready() && !instance.stuck() {
			return instanceBusy()
		}
		if class := cmp.Or(newClass, instance.class); !to.runsOn(class) {
			return unsupportedClass(class, to)
		}
	}
	for _, feature := range db.features() {
		if slices.Contains(to.Lacks, feature) {
			return refuse(codeCombination, "The engine version %s doesn't support %s, which %s uses.", to.name(), feature, db.id)
		}
	}
	blocked := db.engine == postgres && below(current.Major, "17") || isAurora(db.engine) && r.switches.IntegrationsBlockAurora
	if major && blocked && len(db.integrations) > 0 {
		return refuse(codeCombination, "Delete the zero-ETL integration %s before a major version upgrade.", db.integrations[0])
	}
	return nil
}

func (r *RDS) hasHealthyWriter(db *database, major bool) bool {
	if len(db.members) == 0 && db.global != nil && !db.writer {
		return r.switches.HeadlessAccepted && (major || db.engine != auroraMySQL)
	}
	return len(db.members) > 0 && db.members[0].writer && db.members[0].ready()
}

func (db *database) features() []Feature {
	features := slices.Clone(db.uses)
	if db.global != nil {
		features = append(features, FeatureGlobal)
	}
	if len(db.integrations) > 0 {
		features = append(features, FeatureIntegrations)
	}
	return features
}

// unsupportedClass says "creating" on a modify, as RDS does.
func unsupportedClass(class string, v *engineVersion) error {
	return refuse(codeCombination, "RDS does not support creating a DB instance with the following combination: "+
		"DBInstanceClass=%s, Engine=%s, EngineVersion=%s, LicenseModel=%s. "+
		"For supported combinations of instance class and database engine version, see the documentation.",
		class, v.Engine, v.name(), licenseModel(v.Engine))
}

// checkGroups holds the request's groups to the family of the version that it
// sends. A version that is only queued does not count.
func (r *RDS) checkGroups(m modification) error {
	db, groups := m.db, m.groups
	version := cmp.Or(m.to, r.versionOf(db))
	if groups.members != nil && !m.major {
		return refuse(codeCombination, "The parameter db-instance-parameter-group-name can only be specified for a major version upgrade.")
	}
	for _, g := range []*group{groups.own, groups.members} {
		if g != nil && g.family != version.Family {
			return refuse(codeCombination,
				"The Parameter Group %s with DBParameterGroupFamily %s %s be used for this instance. Please use a Parameter Group with DBParameterGroupFamily %s",
				g.name, g.family, pick(r.switches.NewerWording, "can't", "cannot"), version.Family)
		}
	}
	options := groups.options
	if options == nil && m.major && db.options != nil && db.options.custom() {
		options = db.options
	}
	if options != nil && (options.engine != db.engine || options.major != version.Major) {
		return refuse(codeCombination, "The option group %s is for %s %s, and your DB instance is %s %s.",
			options.name, options.engine, options.major, db.engine, version.Major)
	}
	if !m.major {
		return nil
	}
	if groups.own == nil && db.group.custom() {
		return customGroupLeft(db)
	}
	if member := first(db.members, func(member *database) bool { return member.group.custom() }); member != nil && groups.members == nil {
		return customGroupLeft(member)
	}
	return nil
}

func customGroupLeft(db *database) error {
	return refuse(codeCombination, "The current DB %[1]s parameter group %[2]s is custom. "+
		"You must explicitly specify a new DB %[1]s parameter group, either default or custom, for the engine version upgrade.",
		pick(db.kind == KindCluster, "cluster", "instance"), db.group.name)
}
