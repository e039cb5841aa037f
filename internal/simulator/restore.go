package simulator

import (
	"cmp"
	"time"
)

// maxClones is how many clones share a volume. The next is a full copy.
const maxClones = 15

func (r *RDS) restoreTime() time.Duration { return r.scenario.Timing.Restore.or(20 * time.Minute) }

// holdDataOf gives a copy what comes with the data, and none of the settings.
func (db *database) holdDataOf(source *database) {
	db.origin = cmp.Or(source.origin, source)
	db.storage, db.freeStorage, db.upgradeTakes = source.storage, source.freeStorage, source.upgradeTakes
	db.backupRetention = source.backupRetention
	db.access.KMSKey = cmp.Or(db.access.KMSKey, source.access.KMSKey)
}

func checkRestorePoint(req *request, source *database) error {
	switch latest := req.flag("UseLatestRestorableTime"); {
	case latest == (req.Has("RestoreToTime") || req.Has("RestoreTime")):
		return refuse(codeCombination, "Specify either a restore time or UseLatestRestorableTime, and not both.")
	case !latest && source != nil && source.machine != nil:
		return refuse(codeCombination, "The simulator keeps no past of the live database %s. Use UseLatestRestorableTime, or restore a snapshot.", source.id)
	}
	return nil
}

type pastVersion struct {
	until   time.Time
	version string
}

// restoredVersion is the version that the source had at the time that a request names.
func restoredVersion(req *request, source *database) string {
	at, err := time.Parse(time.RFC3339, cmp.Or(req.Get("RestoreToTime"), req.Get("RestoreTime")))
	for _, past := range source.past {
		if err == nil && !at.After(past.until) {
			return past.version
		}
	}
	return source.version
}

// restoreData gives a new database a physical copy of a live one's data, and starts it unless it
// has yet to get an instance. The database is "creating" until that is done.
func (r *RDS) restoreData(db *database, data *machine, takes time.Duration) (restored *job) {
	if data == nil {
		return nil
	}
	if db.machine, restored = r.copyMachine(data); len(db.instances()) > 0 {
		restored = r.restart(db)
	}
	for _, each := range db.withMembers() {
		r.holdFor(each, statusCreating, takes, restored)
	}
	return restored
}

func (r *RDS) restoreCluster(req *request) (any, error) {
	source, err := r.lookUp(req, KindCluster, "SourceDBClusterIdentifier")
	if err = cmp.Or(err, checkRestorePoint(req, source)); err != nil {
		return nil, err
	}
	clone := req.Get("RestoreType") == "copy-on-write"
	switch {
	case clone && !isAurora(source.engine):
		return nil, refuse(codeCombination, "The restore type copy-on-write isn't supported for the engine %s.", source.engine)
	case clone && req.Has("RestoreToTime"):
		return nil, refuse(codeCombination, "RestoreToTime can't be specified when RestoreType is copy-on-write.")
	case clone && len(source.members) == 0:
		return nil, refuse(codeClusterState, "The source DB cluster %s has no DB instance, and can't be cloned.", source.id)
	case !source.ready() && source.status != statusBackingUp:
		return nil, r.clusterBusy(source.status)
	}
	db, err := r.draft(req, KindCluster, "DBClusterIdentifier", r.catalogue.describe(source.engine, restoredVersion(req, source)))
	if err != nil {
		return nil, err
	}
	db.holdDataOf(source)
	db.clone = clone && len(where(r.databases, func(other *database) bool { return other.clone && other.origin == db.origin })) < maxClones
	return r.admitRestoredCluster(req, db, source.machine)
}

// restoreClusterFromSnapshot takes the default minor unless the request names a version.
func (r *RDS) restoreClusterFromSnapshot(req *request) (any, error) {
	if err := req.require("SnapshotIdentifier", "Engine"); err != nil {
		return nil, err
	}
	s, err := r.findSnapshot(KindCluster, req.region, req.Get("SnapshotIdentifier"))
	if err != nil {
		return nil, err
	}
	taken := r.catalogue.describe(s.of.engine, s.Version)
	v := cmp.Or(r.catalogue.defaultOf(taken.Engine, taken.Major, req.region), taken)
	if req.Has("EngineVersion") {
		v = r.catalogue.find(req.Get("Engine"), req.Get("EngineVersion"))
	} else if below(v.name(), taken.name()) {
		v = taken
	}
	switch {
	case s.Status != statusAvailable:
		return nil, s.busy()
	case v == nil || v.Engine != taken.Engine || v.Major != taken.Major || below(v.name(), taken.name()):
		return nil, refuse(codeCombination, "The snapshot %s of %s %s can't be restored to that engine version.", s.ID, taken.Engine, s.Version)
	}
	db, err := r.draft(req, KindCluster, "DBClusterIdentifier", v)
	if err != nil {
		return nil, err
	}
	db.holdDataOf(s.of)
	return r.admitRestoredCluster(req, db, s.machine)
}

func (r *RDS) admitRestoredCluster(req *request, db *database, data *machine) (any, error) {
	if err := db.readSizes(req); err != nil {
		return nil, err
	}
	takes := pick(db.clone, r.createTime(), r.restoreTime())
	if err := r.admitCluster(req, db, takes); err != nil {
		return nil, err
	}
	r.restoreData(db, data, takes)
	return struct{ DBCluster clusterXML }{r.clusterXML(db)}, nil
}

func (r *RDS) restoreInstance(req *request) (any, error) {
	source, err := r.lookUp(req, KindInstance, "SourceDBInstanceIdentifier")
	switch err = cmp.Or(err, checkRestorePoint(req, source)); {
	case err != nil:
		return nil, err
	case source.cluster != nil:
		return nil, refuse(codeValue, "The specified instance is a member of a cluster. Use RestoreDBClusterToPointInTime instead.")
	case source.backupRetention == 0:
		return nil, refuse("PointInTimeRestoreNotEnabled", "Point-in-time restore is not enabled for %s: its backup retention period is 0.", source.id)
	case source.status == statusCreating || source.doomed:
		return nil, instanceBusy()
	}
	return r.restoreFrom(req, "TargetDBInstanceIdentifier", source, restoredVersion(req, source), source.machine)
}

func (r *RDS) restoreInstanceFromSnapshot(req *request) (any, error) {
	s, err := r.lookUpSnapshot(req, KindInstance)
	switch {
	case err != nil:
		return nil, err
	case s.Status != statusAvailable:
		return nil, s.busy()
	}
	return r.restoreFrom(req, "DBInstanceIdentifier", s.of, s.Version, s.machine)
}

// restoreFrom makes an instance that is backed up once before it is ready.
func (r *RDS) restoreFrom(req *request, nameParameter string, source *database, version string, data *machine) (any, error) {
	db, err := r.draft(req, KindInstance, nameParameter, r.catalogue.describe(source.engine, version))
	if err != nil {
		return nil, err
	}
	db.holdDataOf(source)
	if err := cmp.Or(db.readSizes(req), r.readClass(req, db, source.class)); err != nil {
		return nil, err
	}
	r.admit(db, r.restoreTime())
	restored := r.restoreData(db, data, r.restoreTime())
	r.afterJob(r.restoreTime(), restored, func() {
		if db.backupRetention > 0 && restored.failure() == nil {
			r.hold(db, statusBackingUp, r.snapshotTime())
		}
	})
	return struct{ DBInstance instanceXML }{r.instanceXML(db)}, nil
}
