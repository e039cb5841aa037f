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

func checkRestorePoint(req *request) error {
	if req.flag("UseLatestRestorableTime") == (req.Has("RestoreToTime") || req.Has("RestoreTime")) {
		return refuse(codeCombination, "Specify either a restore time or UseLatestRestorableTime, and not both.")
	}
	return nil
}

func (r *RDS) restoreCluster(req *request) (any, error) {
	source, err := r.lookUp(req, KindCluster, "SourceDBClusterIdentifier")
	if err = cmp.Or(err, checkRestorePoint(req)); err != nil {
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
	db, err := r.draft(req, KindCluster, "DBClusterIdentifier", r.versionOf(source))
	if err != nil {
		return nil, err
	}
	db.holdDataOf(source)
	db.clone = clone && len(where(r.databases, func(other *database) bool { return other.clone && other.origin == db.origin })) < maxClones
	if err := r.admitCluster(req, db, pick(db.clone, r.createTime(), r.restoreTime())); err != nil {
		return nil, err
	}
	return struct{ DBCluster clusterXML }{r.clusterXML(db)}, nil
}

func (r *RDS) restoreInstance(req *request) (any, error) {
	source, err := r.lookUp(req, KindInstance, "SourceDBInstanceIdentifier")
	switch err = cmp.Or(err, checkRestorePoint(req)); {
	case err != nil:
		return nil, err
	case source.cluster != nil:
		return nil, refuse(codeValue, "The specified instance is a member of a cluster. Use RestoreDBClusterToPointInTime instead.")
	case source.backupRetention == 0:
		return nil, refuse("PointInTimeRestoreNotEnabled", "Point-in-time restore is not enabled for %s: its backup retention period is 0.", source.id)
	case source.status == statusCreating || source.doomed:
		return nil, instanceBusy()
	}
	return r.restoreFrom(req, "TargetDBInstanceIdentifier", source, source.version)
}

func (r *RDS) restoreInstanceFromSnapshot(req *request) (any, error) {
	s, err := r.lookUpSnapshot(req, KindInstance)
	switch {
	case err != nil:
		return nil, err
	case s.Status != statusAvailable:
		return nil, s.busy()
	}
	return r.restoreFrom(req, "DBInstanceIdentifier", s.of, s.Version)
}

// restoreFrom makes an instance that is backed up once before it is ready.
func (r *RDS) restoreFrom(req *request, nameParameter string, source *database, version string) (any, error) {
	db, err := r.draft(req, KindInstance, nameParameter, r.catalogue.describe(source.engine, version))
	if err != nil {
		return nil, err
	}
	db.holdDataOf(source)
	if err := cmp.Or(db.readSizes(req), r.readClass(req, db, source.class)); err != nil {
		return nil, err
	}
	r.admit(db, r.restoreTime())
	if db.backupRetention > 0 {
		r.after(r.restoreTime(), func() { r.hold(db, statusBackingUp, r.snapshotTime()) })
	}
	return struct{ DBInstance instanceXML }{r.instanceXML(db)}, nil
}
