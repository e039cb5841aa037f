package simulator

import (
	"slices"
	"time"
)

func (b *builder) addHappening(field string, h Happening) {
	change := pick(h.Alarm != "", b.alarmChange, b.databaseChange)(field, h)
	schedule := func() { b.after(time.Duration(h.After), change) }
	if h.OnCall == "" {
		schedule()
	} else {
		b.triggers[h.OnCall] = append(b.triggers[h.OnCall], schedule)
	}
}

// databaseChange returns what a happening does to its database.
func (b *builder) databaseChange(field string, h Happening) func() {
	db := b.named(field, h.Database, h.Region)
	if db == nil {
		return nil
	}
	for _, version := range []string{h.AutoMinor, h.Queue.Version} {
		if version != "" {
			b.knownVersion(db, version)
		}
	}
	if h.Failover && db.global == nil && db.cluster == nil {
		b.add("%s fails over to %q, which is a member of nothing: name the cluster or instance that takes over", field, db.id)
	}
	return func() { b.happen(db, h) }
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
	if h.DDL {
		r.changeSchema(db)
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
