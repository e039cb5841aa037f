package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A builder turns a scenario into an account, filling in the defaults.
type builder struct {
	*RDS
	problems
	// deferred is what can be set going only once every database exists.
	deferred []func()
	live     []liveDatabase
}

type liveDatabase struct {
	db *database
	Live
}

func (b *builder) build() error {
	r := b.RDS
	home := &database{region: r.scenario.Region}
	for _, spec := range r.scenario.GlobalClusters {
		b.addGlobal(spec)
	}
	for _, spec := range r.scenario.Clusters {
		b.addCluster(spec, home)
	}
	for _, spec := range r.scenario.Instances {
		b.addInstance(spec, home)
	}
	r.serials = len(r.databases)
	b.addUnattachedGroups()
	for _, spec := range r.scenario.Alarms {
		b.addAlarm(spec)
	}
	for i, fault := range r.scenario.Faults.Upgrades {
		isGlobal := slices.ContainsFunc(r.globals, func(g *global) bool { return fits(fault.Database, g.id) })
		if fault.Database != "" && !isGlobal {
			b.named(fmt.Sprintf("faults.upgrades[%d]", i), fault.Database, fault.Region)
		}
	}
	for i, happening := range r.scenario.Happenings {
		b.addHappening(fmt.Sprintf("happenings[%d]", i), happening)
	}
	for _, spec := range b.live {
		b.checkLive(spec.db)
	}
	return errors.Join(b.problems...)
}

// finish sets going what the scenario has under way.
func (b *builder) finish() *RDS {
	defer b.lock()()
	for _, do := range b.deferred {
		do()
	}
	return b.RDS
}

func (b *builder) checkLive(db *database) {
	switch {
	case !isPostgres(db.engine) && db.engine != mysql && db.engine != auroraMySQL:
		b.add("%s cannot be live: real servers exist for PostgreSQL and MySQL only, and it runs %s", db.id, db.engine)
	case db.cluster != nil:
		b.add("%s cannot be live by itself: one server stands for a whole cluster, so put live on %s", db.id, db.cluster.id)
	case db.source != nil || db.global != nil && !db.writer:
		b.add("%s cannot be live: replicas and secondaries have no server, so put live on the primary", db.id)
	}
}

func (b *builder) addGlobal(spec GlobalCluster) {
	if spec.ID == "" || len(spec.Members) == 0 {
		b.add("the global cluster %q is incomplete: give it an id and members, the primary first", spec.ID)
		return
	}
	g := &global{
		id: strings.ToLower(spec.ID), status: cmp.Or(spec.Status, statusAvailable),
		failover: spec.Failover, tags: ownCopy(spec.Tags),
	}
	b.globals = append(b.globals, g)
	for i, member := range spec.Members {
		member.ID = cmp.Or(member.ID, g.id+"-"+cmp.Or(member.Region, b.scenario.Region))
		member.Replication = cmp.Or(member.Replication, "connected")
		db := b.addCluster(member, &database{region: b.scenario.Region, engine: spec.Engine, version: spec.Version})
		db.global, db.writer = g, i == 0
		g.members = append(g.members, db)
	}
	if spec.BusyFor > 0 {
		b.after(time.Duration(spec.BusyFor), func() { g.status, g.failover = statusAvailable, "" })
	}
	if u := spec.Upgrading; u != nil {
		to := b.knownVersion(g.primary(), u.To)
		b.deferred = append(b.deferred, func() { b.launchGlobal(g, to, time.Duration(u.StartsIn), nil) })
	}
}

// addCluster and addInstance take what a spec leaves out from parent.
func (b *builder) addCluster(spec Cluster, parent *database) *database {
	db := b.addDatabase(KindCluster, parent, Instance{
		ID: spec.ID, Region: spec.Region, Engine: spec.Engine, Version: spec.Version,
		Status: spec.Status, BusyFor: spec.BusyFor, Replication: spec.Replication,
		ParameterGroup: spec.ParameterGroup, BackupRetention: spec.BackupRetention,
		DeletionProtection: spec.DeletionProtection, Window: spec.Window, Access: spec.Access,
		Pending: spec.Pending, Maintenance: spec.Maintenance, Upgrading: spec.Upgrading, UpgradeTakes: spec.UpgradeTakes,
		Integrations: spec.Integrations, Snapshots: spec.Snapshots, Events: spec.Events, Tags: spec.Tags, Live: spec.Live,
	})
	db.serverlessV1, db.capacity, db.uses = spec.ServerlessV1, spec.ServerlessV2, spec.Uses
	b.features("the features that "+db.id+" uses", spec.Uses)

	instances, class := spec.Instances, spec.Class
	switch {
	case spec.Headless || spec.ServerlessV1:
		instances = nil
	case len(instances) == 0:
		instances = make([]Instance, pick(db.isMultiAZCluster(), 3, 1))
	}
	switch {
	case spec.ServerlessV2 != nil:
		class = cmp.Or(class, serverlessClass)
	case db.isMultiAZCluster():
		class = cmp.Or(class, multiAZClusterClass)
		db.class, db.multiAZ = class, true
	}
	for i, member := range instances {
		member.ID = cmp.Or(member.ID, fmt.Sprintf("%s-%d", db.id, i+1))
		member.Class = cmp.Or(member.Class, class)
		member.ParameterGroup = cmp.Or(member.ParameterGroup, spec.InstanceParameterGroup)
		member.BackupRetention, member.Access = spec.BackupRetention, spec.Access
		if db.status == statusStopped {
			member.Status = cmp.Or(member.Status, statusStopped)
		}
		if i == 0 {
			member.Logs = slices.Concat(member.Logs, spec.Logs)
		}
		instance := b.addInstance(member, db)
		instance.cluster, instance.writer = db, i == 0 && !spec.NoWriter
		instance.clusterApplyStatus = cmp.Or(spec.ApplyStatus, inSync)
		db.members = append(db.members, instance)
	}
	for _, replica := range spec.Replicas {
		follow(db, b.addCluster(replica, db))
	}
	for _, replica := range spec.ReadReplicas {
		follow(db, b.addInstance(replica, db))
	}
	return db
}

func (b *builder) addInstance(spec Instance, parent *database) *database {
	db := b.addDatabase(KindInstance, parent, spec)
	db.class = cmp.Or(spec.Class, defaultClass(db.engine))
	db.multiAZ, db.maxStorage, db.freeStorage = spec.MultiAZ, spec.MaxStorage, spec.FreeStorage
	db.options = b.attachedGroup(KindOptionGroup, spec.OptionGroup, db)
	if isAurora(db.engine) && parent.kind != KindCluster {
		b.add("the instance %q runs %s outside a cluster: list it under clusters", db.id, db.engine)
	}
	for _, file := range spec.Logs {
		db.writeLog(file, b.now)
	}
	for _, replica := range spec.Replicas {
		follow(db, b.addInstance(replica, db))
	}
	return db
}

// addDatabase builds what clusters and instances have in common.
func (b *builder) addDatabase(kind Kind, parent *database, spec Instance) *database {
	db := &database{
		kind: kind, id: strings.ToLower(spec.ID), region: cmp.Or(spec.Region, parent.region),
		engine: cmp.Or(spec.Engine, parent.engine), version: cmp.Or(spec.Version, parent.version),
		serial: len(b.databases) + 1, created: b.start.Add(-365 * day), access: spec.Access.withDefaults(),
		replication: spec.Replication, applyStatus: cmp.Or(spec.ApplyStatus, inSync),
		backupRetention: *cmp.Or(spec.BackupRetention, new(7)), protected: spec.DeletionProtection,
		window: distantWindow(b.start), upgradeTakes: spec.UpgradeTakes,
		maintenance: spec.Maintenance, integrations: spec.Integrations, tags: ownCopy(spec.Tags),
	}
	db.storage = cmp.Or(spec.Storage, pick(isAurora(db.engine), 1, 100))
	db.storageType = cmp.Or(spec.StorageType, pick(isAurora(db.engine), "aurora", "gp3"))
	b.checkIdentity(db, parent)
	b.databases = append(b.databases, db)
	if spec.Live != nil {
		b.live = append(b.live, liveDatabase{db, *spec.Live})
	}

	b.hold(db, cmp.Or(spec.Status, statusAvailable), time.Duration(spec.BusyFor))
	db.group = b.attachedGroup(parameterKind(kind), spec.ParameterGroup, db)
	if spec.Window != "" {
		var err error
		if db.window, err = parseWindow(spec.Window); err != nil {
			b.add("%s: %w", db.id, err)
		}
	}
	if spec.Pending.Version != "" {
		b.knownVersion(db, spec.Pending.Version)
	}
	b.queueChanges(db, spec.Pending)
	if u := spec.Upgrading; u != nil {
		to := b.knownVersion(db, u.To)
		b.deferred = append(b.deferred, func() { b.launch(db, to, groupChoice{}, time.Duration(u.StartsIn)) })
	}
	for _, e := range spec.Events {
		b.remember(db, e)
	}
	for _, s := range spec.Snapshots {
		old := b.addSnapshot(db, s.ID, ownCopy(s.Tags))
		old.Version, old.Status = cmp.Or(s.Version, db.version), cmp.Or(s.Status, statusAvailable)
		old.Created = b.now.Add(-time.Duration(s.Ago))
	}
	return db
}

func (b *builder) checkIdentity(db, parent *database) {
	switch {
	case db.id == "" || db.engine == "" || db.version == "":
		b.add("the %s %q is incomplete: give it an id, an engine and a version", db.kind, db.id)
	case slices.ContainsFunc(b.inRegion(db.kind, db.region), func(other *database) bool { return other.id == db.id }):
		b.add("there are two of the %s %q in %s: rename one", db.kind, db.id, db.region)
	case parent.kind == "" || db.version != parent.version:
		b.knownVersion(db, db.version)
	}
}

func (b *builder) knownVersion(db *database, version string) *engineVersion {
	if b.catalogue.find(db.engine, version) == nil && !isForeign(db.engine) {
		b.add("%s: the catalogue has no %s %s: correct it, or add it under catalogue.versions", db.id, db.engine, version)
	}
	return b.catalogue.describe(db.engine, version)
}

// named finds the database that a fault or a happening is about.
func (b *builder) named(field, id, region string) *database {
	db := first(b.databases, func(db *database) bool { return db.is(id) && fits(region, db.region) })
	if db == nil {
		b.add("%s names the database %q, which is not there: use one of %s", field, id,
			strings.Join(mapped(b.databases, func(db *database) string { return db.id + " (" + db.region + ")" }), ", "))
	}
	return db
}

func follow(source, replica *database) {
	replica.source = source
	replica.replication = cmp.Or(replica.replication, replicating)
	source.replicas = append(source.replicas, replica)
}

// ownCopy is maps.Clone, but never nil.
func ownCopy(m map[string]string) map[string]string {
	own := map[string]string{}
	maps.Copy(own, m)
	return own
}
