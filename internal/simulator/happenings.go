package simulator

import (
	"slices"
	"time"
)

func (b *builder) addHappening(field string, h Happening) {
	db := b.named(field, h.Database, h.Region)
	if db == nil {
		return
	}
	for _, version := range []string{h.AutoMinor, h.Queue.Version} {
		if version != "" {
			b.knownVersion(db, version)
		}
	}
	if h.Failover && db.global == nil && db.cluster == nil {
		b.add("%s fails over to %q, which is a member of nothing: name the cluster or instance that takes over", field, db.id)
	}
	r := b.RDS
	schedule := func() { r.after(time.Duration(h.After), func() { r.happen(db, h) }) }
	if h.OnCall == "" {
		schedule()
	} else {
		r.triggers[h.OnCall] = append(r.triggers[h.OnCall], schedule)
	}
}

func (r *RDS) happen(db *database, h Happening) {
	switch {
	case h.Failover && db.global != nil:
		promote(db.global.members, db)
	case h.Failover:
		promote(db.cluster.members, db)
		r.emit(db.cluster, "failover", "Completed failover to DB instance: "+db.id)
	}
	if h.AutoMinor != "" && db.attempt == nil && below(db.version, h.AutoMinor) {
		r.launch(db, r.catalogue.describe(db.engine, h.AutoMinor), groupChoice{}, 0)
	}
	r.queueChanges(db, h.Queue)
	if h.Status != "" {
		r.hold(db, h.Status, time.Duration(h.For))
	}
	if h.Replication != "" {
		db.replication = h.Replication
	}
}

// promote makes db the writer, which is always the first of the members.
func promote(members []*database, db *database) {
	i := slices.Index(members, db)
	members[0].writer = false
	members[0], members[i] = db, members[0]
	db.writer = true
}
