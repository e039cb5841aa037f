package simulator

import (
	"strings"
	"time"
)

// replicasBehind lists the replicas that run less than version.
func (db *database) replicasBehind(version string) []*database {
	return where(db.liveReplicas(), func(replica *database) bool { return below(replica.version, version) })
}

// followsLogically reports a green that may run another major than its blue.
func (db *database) followsLogically() bool {
	return db.greenIn != nil && db.greenIn.logical && db == db.greenIn.green()
}

func identifiers(databases []*database) string {
	return strings.Join(mapped(databases, func(db *database) string { return db.id }), ", ")
}

// checkReplicaOrder refuses an upgrade that reaches a source or a replica out of
// the order that its engine needs.
func (r *RDS) checkReplicaOrder(db *database, to *engineVersion, major bool) error {
	behind := db.replicasBehind(to.name())
	follows := db.source != nil && db.replication != terminated && !db.followsLogically()
	switch {
	case isAurora(db.engine):
		if behind != nil && !r.switches.LateRefusals {
			return refuse(codeClusterState, "%s", unpatchedReplica(db, behind[0]))
		}
		return nil
	case isOracle(db.engine) || isSQLServer(db.engine):
		if follows {
			return refuse(codeCombination, "You can't upgrade the read replica %s. Upgrade its source DB instance instead.", db.id)
		}
		return nil
	case isDb2(db.engine) && major && (follows || db.liveReplicas() != nil):
		return refuse(codeCombination, "A major version upgrade isn't supported for a Db2 DB instance with replicas.")
	case db.engine == postgres && major && follows:
		return refuse(codeValue, "Major Version Upgrade not supported for Postgres Read Replica DB Instances")
	case db.isMultiAZCluster() && major, isDb2(db.engine), db.engine == postgres && follows && r.switches.CascadeAnyOrder:
		return nil
	case db.engine == postgres && major:
		return r.checkPostgresMajor(db)
	case behind != nil:
		return refuse("DBUpgradeDependencyFailure", "One or more of the DB Instance's read replicas need to be upgraded: %s", identifiers(behind))
	}
	return nil
}

func (r *RDS) checkPostgresMajor(db *database) error {
	for _, replica := range db.liveReplicas() {
		if cascaded := replica.liveReplicas(); cascaded != nil {
			return refuse(codeCombination, "A major version upgrade isn't supported with cascading read replicas. Remove them first: %s", identifiers(cascaded))
		}
		if replica.region != db.region && r.switches.CrossRegionReplicas == refused {
			return refuse("DBUpgradeDependencyFailure", "One or more of the DB Instance's read replicas need to be upgraded: %s", replica.arn())
		}
	}
	return nil
}

func unpatchedReplica(db, replica *database) string {
	return "Unable to upgrade DB cluster " + db.id + " because the associated Aurora cross-Region replica " + replica.id +
		" isn't patched yet. Upgrade the Aurora cross-Region replica and try again."
}

// takeReplicasAlong does to the replicas what RDS does when their source upgrades.
func (r *RDS) takeReplicasAlong(lead *attempt, lag time.Duration) {
	db := lead.db
	replicas := where(db.replicasBehind(lead.to.name()), func(replica *database) bool { return replica.attempt == nil })
	takeAlong := func(replica *database, lag time.Duration) time.Duration {
		a := r.newAttempt(replica, lead.to, db.id, nil)
		a.verdict = lead.verdict
		r.run(a, lag)
		return a.takes
	}
	switch {
	case replicas == nil:
	case isOracle(db.engine) || isDb2(db.engine):
		var follow func(replica *database)
		follow = func(replica *database) {
			if replica.attempt != nil { // an instance takes one upgrade at a time
				r.after(time.Minute, func() { follow(replica) })
			} else if below(replica.version, lead.to.name()) {
				takeAlong(replica, r.scenario.Timing.startLag())
			}
		}
		lead.then = func() {
			for _, replica := range replicas {
				follow(replica)
			}
		}
	case isSQLServer(db.engine):
		var longest time.Duration
		for _, replica := range replicas {
			longest = max(longest, takeAlong(replica, lag))
		}
		lead.takes += longest
	case lead.record.Major && (db.engine == postgres || db.isMultiAZCluster()):
		for _, replica := range replicas {
			if db.kind == KindInstance && (replica.region == db.region || r.switches.CrossRegionReplicas == upgraded) {
				// The source's outage lasts until its replicas are done.
				lead.takes = max(lead.takes, takeAlong(replica, lag))
			} else {
				r.afterJob(lag+lead.takes, lead.verdict, func() {
					if lead.verdict.failure() == nil {
						replica.replication = terminated
					}
				})
			}
		}
	}
}
