package simulator

import (
	"cmp"
	"slices"
	"time"
)

// A modification is a ModifyDBCluster or ModifyDBInstance request.
type modification struct {
	db      *database
	changes Pending
	groups  groupChoice
	// to is nil unless the request is for another version.
	to    *engineVersion
	major bool
}

func (r *RDS) modifyCluster(req *request) (any, error) {
	db, err := r.lookUp(req, KindCluster, "DBClusterIdentifier")
	if err == nil {
		err = r.modify(req, db)
	}
	if err != nil {
		return nil, err
	}
	return struct{ DBCluster clusterXML }{r.clusterXML(db)}, nil
}

func (r *RDS) modifyInstance(req *request) (any, error) {
	db, err := r.lookUp(req, KindInstance, "DBInstanceIdentifier")
	if err == nil {
		err = r.modify(req, db)
	}
	if err != nil {
		return nil, err
	}
	return struct{ DBInstance instanceXML }{r.instanceXML(db)}, nil
}

func (r *RDS) modify(req *request, db *database) error {
	version := req.Get("EngineVersion")
	if db.cluster != nil && version != "" {
		return refuse(codeCombination, "The specified DB Instance is a member of a cluster. Modify the DB engine version for the DB Cluster using the ModifyDbCluster API")
	}
	if a := db.attempt; a != nil && r.switches.RepeatAccepted && a.record.Start.IsZero() && version == a.to.name() {
		return nil
	}
	if err := r.checkState(db, version != ""); err != nil {
		return err
	}
	m, err := r.readModification(req, db)
	if err != nil {
		return err
	}
	if m.to != nil {
		if err := cmp.Or(r.checkUpgrade(req, m), r.refuseUninstalled(db, m.to)); err != nil {
			return err
		}
	}
	if err := r.checkGroups(m); err != nil {
		return err
	}

	immediately := req.flag("ApplyImmediately")
	cancels := version == db.version && db.pending.Version != ""
	idle := m.changes == (Pending{}) && m.groups == (groupChoice{}) && !req.Has("DeletionProtection") && !req.Has("MaxAllocatedStorage") &&
		!cancels && (!immediately || db.pending == (Pending{}))
	if idle && (version == "" || !r.switches.RepeatAccepted) {
		return refuse(codeCombination, "No modifications were requested")
	}
	if req.Has("MaxAllocatedStorage") {
		if db.maxStorage, err = req.number("MaxAllocatedStorage"); err != nil {
			return err
		}
	}
	if cancels && !r.switches.CancelIgnored {
		db.pending.Version, db.pendingGroups = "", groupChoice{}
	}
	if req.Has("DeletionProtection") {
		db.protected = req.flag("DeletionProtection")
	}
	if m.major {
		db.pendingGroups = m.groups
	} else {
		r.attach(db, m.groups, m.to == nil)
	}
	if immediately {
		req.setOff = r.applyImmediately(db, m.changes)
	} else {
		r.queueChanges(db, m.changes)
	}
	return nil
}

func (r *RDS) readModification(req *request, db *database) (m modification, err error) {
	m.db = db
	if version := req.Get("EngineVersion"); version != "" && version != db.version {
		if m.to, err = r.target(db, version); err != nil {
			return m, err
		}
		m.changes.Version, m.major = m.to.name(), m.to.Major != r.versionOf(db).Major
	}
	if class := req.Get("DBInstanceClass"); class != "" && class != db.class {
		// A new class is checked against the version that runs now.
		if current := r.versionOf(db); !slices.Contains(r.classesOf(current), class) {
			return m, unsupportedClass(class, current)
		}
		m.changes.Class = class
	}
	if m.changes.Storage, err = req.number("AllocatedStorage"); err != nil {
		return m, err
	}
	if req.Has("BackupRetentionPeriod") {
		days, err := req.number("BackupRetentionPeriod")
		if err != nil {
			return m, err
		}
		m.changes.BackupRetention = &days
	}
	if req.Has("MultiAZ") {
		m.changes.MultiAZ = new(req.flag("MultiAZ"))
	}
	if m.changes.ID, err = r.readNewName(req, db); err != nil {
		return m, err
	}
	m.changes.Password = req.Has("MasterUserPassword")
	m.groups, err = r.readGroups(req, db)
	return m, err
}

func (r *RDS) readGroups(req *request, db *database) (choice groupChoice, err error) {
	read := func(kind Kind, parameter string) (g *group) {
		if name := req.Get(parameter); name != "" && err == nil {
			g = r.findGroup(kind, req.region, name)
			if g == nil || kind == KindClusterParameterGroup && r.now.Before(g.usableAt) {
				// Only here does a missing cluster group have a code of its own.
				err = pick(kind == KindClusterParameterGroup,
					refuse("DBClusterParameterGroupNotFound", "DBClusterParameterGroup not found: %s", name), groupNotFound(kind, name))
			}
		}
		return g
	}
	if db.kind == KindCluster {
		choice.own = read(KindClusterParameterGroup, "DBClusterParameterGroupName")
		choice.members = read(KindParameterGroup, "DBInstanceParameterGroupName")
	} else {
		choice.own = read(KindParameterGroup, "DBParameterGroupName")
		choice.options = read(KindOptionGroup, "OptionGroupName")
	}
	return choice, err
}

// attach swaps groups within a family. The name shows at once, whatever
// ApplyImmediately says, and the values wait for a reboot.
func (r *RDS) attach(db *database, groups groupChoice, showsAsModifying bool) {
	newParameters := groups.own != nil && groups.own != db.group
	newOptions := groups.options != nil && groups.options != db.options
	if newParameters {
		db.group = groups.own
		r.awaitReboot(db)
	}
	if newOptions {
		db.options = groups.options
	}
	if (newParameters || newOptions) && showsAsModifying {
		r.hold(db, "modifying", r.modifyTime())
	}
}

// awaitReboot takes the database's group through "applying" to "pending-reboot".
func (r *RDS) awaitReboot(db *database) {
	for _, instance := range db.instances() {
		status := pick(db.kind == KindCluster, &instance.clusterApplyStatus, &instance.applyStatus)
		*status = "applying"
		r.after(r.modifyTime(), func() {
			if *status == "applying" {
				*status = pendingReboot
			}
		})
	}
}

func (r *RDS) rebootInstance(req *request) (any, error) {
	db, err := r.lookUp(req, KindInstance, "DBInstanceIdentifier")
	switch {
	case err != nil:
		return nil, err
	case db.cluster != nil && db.cluster.isMultiAZCluster():
		return nil, refuse(codeCombination, "The specified DB Instance is a member of a Multi-AZ DB cluster. Use RebootDBCluster.")
	case !db.ready() && db.status != "incompatible-parameters":
		return nil, refuse(codeInstanceState, "Can only reboot db instances with state in: available, storage-optimization, incompatible-parameters. Instance %s has state: %s.", db.id, db.status)
	}
	r.reboot(db)
	return struct{ DBInstance instanceXML }{r.instanceXML(db)}, nil
}

func (r *RDS) rebootCluster(req *request) (any, error) {
	db, err := r.lookUp(req, KindCluster, "DBClusterIdentifier")
	switch {
	case err != nil:
		return nil, err
	case !db.isMultiAZCluster():
		return nil, refuse(codeCombination, "RebootDBCluster isn't supported for the engine %s. Reboot each DB instance instead.", db.engine)
	case !db.ready():
		return nil, r.clusterBusy(db.status)
	}
	for _, each := range db.withMembers() {
		r.reboot(each)
	}
	return struct{ DBCluster clusterXML }{r.clusterXML(db)}, nil
}

// reboot applies only what was ready for it: a group that is still "applying"
// needs another.
func (r *RDS) reboot(db *database) {
	takes := r.scenario.Timing.Reboot.or(time.Minute)
	var restarted *job
	if db.kind == KindInstance && (db.cluster == nil || db.writer) { // a reader has no server of its own
		restore := db.server().cutOff()
		restarted = r.restart(cmp.Or(db.cluster, db))
		r.afterJob(takes, restarted, restore)
	}
	r.holdFor(db, statusRebooting, takes, restarted)
	for _, status := range []*string{&db.applyStatus, &db.clusterApplyStatus} {
		if *status == pendingReboot {
			r.afterJob(takes, restarted, func() { *status = inSync })
		}
	}
	if db.kind == KindInstance {
		r.afterJob(takes, restarted, func() { r.emit(db, "availability", "DB instance restarted") })
	}
}
