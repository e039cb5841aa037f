package simulator

import (
	"cmp"
	"slices"
	"time"
)

const statusDeleting = "deleting"

func (r *RDS) deleteTime() time.Duration { return r.scenario.Timing.Delete.or(3 * time.Minute) }

func (r *RDS) deleteInstance(req *request) (any, error) {
	db, err := r.lookUp(req, KindInstance, "DBInstanceIdentifier")
	switch {
	case err != nil:
		return nil, err
	case db.doomed:
		return nil, refuse(codeInstanceState, "Instance %s is already being deleted.", db.id)
	case db.cluster != nil && db.cluster.isMultiAZCluster():
		return nil, refuse(codeCombination, "The specified DB Instance is a member of a Multi-AZ DB cluster. Use DeleteDBCluster.")
	case db.cluster != nil && db.cluster.attempt != nil:
		return nil, r.clusterBusy(r.upgradingStatus())
	case db.attempt != nil, db.status == statusCreating && r.switches.CreatingUndeletable:
		return nil, instanceBusy()
	case db.cluster != nil && req.Has("FinalDBSnapshotIdentifier"):
		return nil, refuse(codeCombination, "FinalDBSnapshotIdentifier can not be specified when deleting a cluster instance")
	case db.cluster == nil:
		if err := r.takeLeave(req, db); err != nil {
			return nil, err
		}
	}
	r.destroy(db, req.action, r.deleteTime())
	return struct{ DBInstance instanceXML }{r.instanceXML(db)}, nil
}

func (r *RDS) deleteCluster(req *request) (any, error) {
	db, err := r.lookUp(req, KindCluster, "DBClusterIdentifier")
	if err != nil {
		return nil, err
	}
	inTheWay := func(member *database) bool { return !member.doomed || r.switches.ClusterOutlivesInstances }
	switch {
	case db.global != nil:
		return nil, refuse(codeClusterState, "This cluster is a part of a global cluster, please remove it from globalcluster first")
	case db.doomed || db.attempt != nil || !db.ready() && !db.stuck():
		return nil, refuse(codeClusterState, "DB cluster %s is not in a state that can be deleted: %s", db.id, db.status)
	case !db.isMultiAZCluster() && slices.ContainsFunc(db.members, inTheWay):
		return nil, refuse(codeClusterState, "Cluster cannot be deleted, it still contains DB instances in non-deleting state.")
	}
	if err := r.takeLeave(req, db); err != nil {
		return nil, err
	}
	r.destroyWithMembers(db, req.action)
	return struct{ DBCluster clusterXML }{r.clusterXML(db)}, nil
}

// takeLeave applies deletion protection, and takes the final snapshot.
func (r *RDS) takeLeave(req *request, db *database) error {
	final, skip := req.Get("FinalDBSnapshotIdentifier"), req.flag("SkipFinalSnapshot")
	switch {
	case db.protected:
		return deletionProtected(db)
	case skip && final != "":
		return refuse(codeCombination, "FinalDBSnapshotIdentifier can't be specified when SkipFinalSnapshot is true.")
	case skip:
		return nil
	case final == "":
		return refuse(codeCombination, "FinalDBSnapshotIdentifier is required unless SkipFinalSnapshot is specified.")
	}
	if err := cmp.Or(checkIdentifier("FinalDBSnapshotIdentifier", final, 255), r.checkSnapshot(db, final)); err != nil {
		return err
	}
	r.addSnapshot(db, final, map[string]string{}).CreatedBy = req.action
	return nil
}

func deletionProtected(db *database) error {
	return refuse(codeCombination, "Cannot delete protected %s, please disable deletion protection and try again.",
		pick(db.kind == KindCluster, "Cluster", "DB Instance"))
}

func (r *RDS) destroyWithMembers(db *database, action string) {
	for _, member := range db.members {
		r.destroy(member, action, r.deleteTime())
	}
	r.destroy(db, action, r.deleteTime()+time.Minute)
}

// destroy takes a database's automated snapshots with it, and leaves the manual ones.
func (r *RDS) destroy(db *database, action string, takes time.Duration) {
	if db.doomed {
		return
	}
	db.setStatus(statusDeleting)
	db.doomed = true
	r.deletions = append(r.deletions, Deletion{r.now, action, db.kind, db.id, db.region, db.createdBy, db.copyOf(), db.promoted})
	r.afterJob(takes, r.removeMachine(db.machine), func() {
		r.databases = without(r.databases, db)
		for _, s := range where(r.snapshots, func(s *snapshot) bool { return s.of == db && s.Type != manual }) {
			r.removeSnapshot(s)
		}
		if c := db.cluster; c != nil {
			if c.members = without(c.members, db); db.writer && c.members != nil {
				c.members[0].writer = true
			}
		}
		db.unfollow()
		for _, replica := range db.replicas {
			replica.unfollow()
		}
	})
}

func (db *database) unfollow() {
	if db.source != nil {
		db.source.replicas = without(db.source.replicas, db)
		db.source, db.replication = nil, pick(db.global != nil, "connected", "")
	}
}

func without[T comparable](items []T, item T) []T {
	return where(items, func(other T) bool { return other != item })
}

func (r *RDS) removeSnapshot(s *snapshot) {
	r.snapshots = without(r.snapshots, s)
	r.removeMachine(s.machine)
}

func (r *RDS) deleteSnapshot(req *request, kind Kind) (any, error) {
	s, err := r.lookUpSnapshot(req, kind)
	switch {
	case err != nil:
		return nil, err
	case s.Type != manual:
		return nil, refuse(s.stateCode(), "Only manual snapshots may be deleted.")
	case s.Status == statusCreating:
		return nil, s.busy()
	}
	r.removeSnapshot(s)
	r.deletions = append(r.deletions, Deletion{r.now, req.action, KindSnapshot, s.ID, s.Region, s.CreatedBy, s.CopyOf, s.of.promoted})
	s.Status = "deleted"
	if kind == KindCluster {
		return struct{ DBClusterSnapshot snapshotXML }{s.xml()}, nil
	}
	return struct{ DBSnapshot snapshotXML }{s.xml()}, nil
}

// deleteGroup refuses a default parameter group, and one that a database has.
func (r *RDS) deleteGroup(req *request, kind Kind) (any, error) {
	g, err := r.lookUpGroup(req, kind)
	switch {
	case err != nil:
		return nil, err
	case !g.custom():
		return nil, refuse("InvalidDBParameterGroupState", "The default group %s cannot be deleted.", g.name)
	case slices.ContainsFunc(r.databases, func(db *database) bool { return db.group == g }):
		return nil, refuse("InvalidDBParameterGroupState", "One or more databases are still members of the parameter group %s, so it cannot be deleted.", g.name)
	}
	r.groups = without(r.groups, g)
	return noResult{}, nil
}
