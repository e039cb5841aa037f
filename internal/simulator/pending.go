package simulator

import (
	"cmp"
	"slices"
	"time"
)

// queueChanges adds to what waits for the database's next maintenance window.
func (r *RDS) queueChanges(db *database, changes Pending) {
	if changes == (Pending{}) {
		return
	}
	old := db.pending
	db.pending = Pending{
		ID: cmp.Or(changes.ID, old.ID), Version: cmp.Or(changes.Version, old.Version), Class: cmp.Or(changes.Class, old.Class),
		Storage: cmp.Or(changes.Storage, old.Storage), BackupRetention: cmp.Or(changes.BackupRetention, old.BackupRetention),
		MultiAZ: cmp.Or(changes.MultiAZ, old.MultiAZ), Password: changes.Password || old.Password,
	}
	r.after(db.window.wait(r.now), func() { r.openWindow(db) })
}

func (r *RDS) openWindow(db *database) {
	switch {
	case db.pending == (Pending{}):
	case db.attempt != nil || !db.ready():
		r.after(week, func() { r.openWindow(db) })
	default:
		r.applyPending(db, db.pending.names())
	}
}

// names lists the changes as PendingModifiedValues calls them.
func (p Pending) names() []string {
	return where([]string{
		pick(p.Version != "", "EngineVersion", ""), pick(p.Class != "", "DBInstanceClass", ""),
		pick(p.Storage != 0, "AllocatedStorage", ""), pick(p.BackupRetention != nil, "BackupRetentionPeriod", ""),
		pick(p.MultiAZ != nil, "MultiAZ", ""), pick(p.Password, "MasterUserPassword", ""), pick(p.ID != "", "Identifier", ""),
	}, func(name string) bool { return name != "" })
}

// without returns the changes that other does not replace.
func (p Pending) without(other Pending) Pending {
	return Pending{
		ID: pick(other.ID == "", p.ID, ""), Version: pick(other.Version == "", p.Version, ""), Class: pick(other.Class == "", p.Class, ""),
		Storage: pick(other.Storage == 0, p.Storage, 0), BackupRetention: pick(other.BackupRetention == nil, p.BackupRetention, nil),
		MultiAZ: pick(other.MultiAZ == nil, p.MultiAZ, nil), Password: p.Password && !other.Password,
	}
}

// applyImmediately applies the request's changes and, with them, everyone
// else's. It returns the names of those others.
func (r *RDS) applyImmediately(db *database, asked Pending) (setOff []string) {
	others := db.pending.without(asked)
	r.queueChanges(db, asked)
	if db.kind == KindCluster && r.switches.ClustersKeepPending {
		db.pending = asked
		defer r.queueChanges(db, others)
	} else {
		setOff = others.names()
	}
	if r.switches.ApplyStartsMaintenance {
		for _, action := range where(db.maintenance, Maintenance.mandatory) {
			setOff = append(setOff, action.Action)
		}
		db.maintenance = where(db.maintenance, func(m Maintenance) bool { return !m.mandatory() })
	}
	r.applyPending(db, setOff)
	return setOff
}

func (m Maintenance) mandatory() bool { return m.ForcedIn > 0 }

func (r *RDS) applyPending(db *database, setOff []string) {
	p := db.pending
	db.pending = Pending{}
	db.class, db.storage = cmp.Or(p.Class, db.class), cmp.Or(p.Storage, db.storage)
	db.backupRetention = *cmp.Or(p.BackupRetention, &db.backupRetention)
	db.multiAZ = *cmp.Or(p.MultiAZ, &db.multiAZ)
	switch to := r.catalogue.describe(db.engine, cmp.Or(p.Version, db.version)); {
	case db.global != nil && to.Major != r.versionOf(db).Major: // no member takes a major by itself
		if slices.ContainsFunc(db.global.members, func(m *database) bool { return m.attempt != nil }) {
			db.pending.Version = p.Version
		} else {
			r.launchGlobal(db.global, to, r.scenario.Timing.startLag(), nil)
		}
	case p.Version != "" && p.Version != db.version:
		a := r.launch(db, to, db.pendingGroups, r.scenario.Timing.startLag())
		a.record.SetOff = where(setOff, func(name string) bool { return name != "EngineVersion" })
	case p != (Pending{}):
		r.hold(db, "modifying", r.modifyTime())
	}
	if p.ID != "" {
		r.rename(db, p.ID)
	}
}

func (r *RDS) modifyTime() time.Duration { return r.scenario.Timing.Modify.or(30 * time.Second) }
