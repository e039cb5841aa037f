package simulator

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	statusCreating = "creating"
	maxNameLength  = 63
)

// draft reads what every call that makes a database has in common. The groups
// are the defaults unless the request names others.
func (r *RDS) draft(req *request, kind Kind, nameParameter string, v *engineVersion) (*database, error) {
	name := req.Get(nameParameter)
	tags, err := req.tags()
	if err = cmp.Or(err, checkIdentifier(nameParameter, name, maxNameLength), r.checkRoom(kind, req.region, name)); err != nil {
		return nil, err
	}
	db := &database{
		kind: kind, id: strings.ToLower(name), region: req.region, engine: v.Engine, version: v.name(), tags: tags,
		createdBy: req.action, applyStatus: inSync, window: distantWindow(r.now), backupRetention: 1,
		storage: pick(isAurora(v.Engine), 1, 100), storageType: cmp.Or(req.Get("StorageType"), pick(isAurora(v.Engine), "aurora", "gp3")),
		multiAZ: req.flag("MultiAZ"), protected: req.flag("DeletionProtection"), access: req.access(),
	}
	groups, err := r.readGroups(req, db)
	if err = cmp.Or(err, r.checkGroups(modification{db: db, groups: groups})); err != nil {
		return nil, err
	}
	db.group = cmp.Or(groups.own, r.defaultGroup(parameterKind(kind), db.region, v))
	if kind == KindInstance {
		db.options = cmp.Or(groups.options, r.defaultGroup(KindOptionGroup, db.region, v))
	}
	db.capacity = req.capacity()
	return db, nil
}

func (q *request) capacity() *Capacity {
	const prefix = "ServerlessV2ScalingConfiguration."
	if !q.Has(prefix + "MaxCapacity") {
		return nil
	}
	return &Capacity{q.decimal(prefix + "MinCapacity"), q.decimal(prefix + "MaxCapacity")}
}

// checkRoom refuses a name that is taken, and a database over the quota.
func (r *RDS) checkRoom(kind Kind, region, name string) error {
	return cmp.Or(r.checkNameIsFree(kind, region, name), r.checkDatabaseQuota(kind, region, 1))
}

func (r *RDS) checkDatabaseQuota(kind Kind, region string, more int) error {
	q := first(quotas, func(q quota) bool { return q.kind == kind && q.code == "" })
	if usage := r.usage(q, region); usage.Used+more > usage.Max {
		return refuse(pick(kind == KindCluster, "DBClusterQuotaExceededFault", "InstanceQuotaExceeded"),
			"The request would exceed the quota %s of %d.", q.name, usage.Max)
	}
	return nil
}

// admit puts a new database into the account, as "creating" for a while.
func (r *RDS) admit(db *database, takes time.Duration) {
	r.serials++
	db.serial, db.created = r.serials, r.now
	r.databases = append(r.databases, db)
	r.hold(db, statusCreating, takes)
}

func (r *RDS) createTime() time.Duration { return r.scenario.Timing.Create.or(5 * time.Minute) }

func (r *RDS) requestedVersion(req *request) (*engineVersion, error) {
	if err := req.require("Engine", "EngineVersion", "MasterUsername"); err != nil {
		return nil, err
	}
	if !req.flag("ManageMasterUserPassword") {
		if err := req.require("MasterUserPassword"); err != nil {
			return nil, err
		}
	}
	engine, version := req.Get("Engine"), req.Get("EngineVersion")
	v := cmp.Or(r.catalogue.find(engine, version), r.catalogue.defaultOf(engine, version, req.region))
	if v == nil || v.statusIn(req.region) != Available {
		return nil, refuse(codeCombination, "Cannot find version %s for %s", version, engine)
	}
	return v, nil
}

func (r *RDS) createCluster(req *request) (any, error) {
	v, err := r.requestedVersion(req)
	if err != nil {
		return nil, err
	}
	db, err := r.draft(req, KindCluster, "DBClusterIdentifier", v)
	if err != nil {
		return nil, err
	}
	if err := db.readSizes(req); err != nil {
		return nil, err
	}
	if err := r.admitCluster(req, db, r.createTime()); err != nil {
		return nil, err
	}
	return struct{ DBCluster clusterXML }{r.clusterXML(db)}, nil
}

// admitCluster gives a Multi-AZ DB cluster its three instances, and Aurora none.
func (r *RDS) admitCluster(req *request, db *database, takes time.Duration) error {
	db.access.Public = req.flag("PubliclyAccessible")
	if !db.isMultiAZCluster() {
		r.admit(db, takes)
		return nil
	}
	if err := cmp.Or(req.require("DBClusterInstanceClass"), r.checkDatabaseQuota(KindInstance, db.region, 3)); err != nil {
		return err
	}
	db.class, db.multiAZ = req.Get("DBClusterInstanceClass"), true
	r.admit(db, takes)
	v := r.versionOf(db)
	for _, n := range []string{"1", "2", "3"} {
		member := *db
		member.kind, member.id, member.members, member.tags = KindInstance, db.id+"-instance-"+n, nil, ownCopy(db.tags)
		member.group, member.options = r.defaultGroup(KindParameterGroup, db.region, v), r.defaultGroup(KindOptionGroup, db.region, v)
		db.enrol(&member)
		r.admit(&member, takes)
	}
	return nil
}

// enrol makes an instance a member of the cluster; the first is the writer.
func (db *database) enrol(member *database) {
	member.cluster, member.writer, member.clusterApplyStatus = db, len(db.members) == 0, inSync
	member.origin, member.backupRetention, member.protected = db.origin, db.backupRetention, false
	db.members = append(db.members, member)
}

func (db *database) readSizes(req *request) error {
	storage, errStorage := req.number("AllocatedStorage")
	limit, errLimit := req.number("MaxAllocatedStorage")
	days, errDays := req.number("BackupRetentionPeriod")
	db.storage, db.maxStorage = cmp.Or(storage, db.storage), limit
	db.backupRetention = pick(req.Has("BackupRetentionPeriod"), days, db.backupRetention)
	return cmp.Or(errStorage, errLimit, errDays)
}

func (r *RDS) createInstance(req *request) (any, error) {
	if err := req.require("Engine", "DBInstanceClass"); err != nil {
		return nil, err
	}
	db, err := pick(req.Has("DBClusterIdentifier"), r.draftMember, r.draftInstance)(req)
	if err != nil {
		return nil, err
	}
	r.admit(db, r.createTime())
	if db.writer && db.server() != nil { // a copy of a live cluster runs only once it has an instance
		r.holdFor(db, statusCreating, r.createTime(), r.restart(db.cluster))
	}
	return struct{ DBInstance instanceXML }{r.instanceXML(db)}, nil
}

func (r *RDS) draftInstance(req *request) (*database, error) {
	v, err := r.requestedVersion(req)
	if err != nil {
		return nil, err
	}
	if isAurora(v.Engine) {
		return nil, refuse(codeCombination, "An Aurora DB instance must belong to a DB cluster.")
	}
	db, err := r.draft(req, KindInstance, "DBInstanceIdentifier", v)
	if err != nil {
		return nil, err
	}
	return db, cmp.Or(req.require("AllocatedStorage"), db.readSizes(req), r.readClass(req, db, ""))
}

func (r *RDS) draftMember(req *request) (*database, error) {
	cluster, err := r.lookUp(req, KindCluster, "DBClusterIdentifier")
	if err != nil {
		return nil, err
	}
	clusterSetting := first([]string{"VpcSecurityGroupIds", "DeletionProtection", "BackupRetentionPeriod", "MasterUserPassword"}, req.hasUnder)
	switch {
	case !isAurora(cluster.engine) || req.Get("Engine") != cluster.engine:
		return nil, refuse(codeCombination, "The engine name requested for your DB instance (%s) doesn't match the engine name of your DB cluster (%s).", req.Get("Engine"), cluster.engine)
	case clusterSetting != "":
		return nil, refuse(codeCombination, "The requested DB Instance will be a member of a DB Cluster. Set %s for the DB Cluster.", clusterSetting)
	case !cluster.ready() && (cluster.status != statusCreating || cluster.origin != nil):
		return nil, r.clusterBusy(cluster.status)
	case req.Get("DBInstanceClass") == serverlessClass && cluster.capacity == nil:
		return nil, refuse(codeClusterState, "Set the Serverless v2 scaling configuration on the parent DB cluster before creating a Serverless v2 DB instance.")
	}
	db, err := r.draft(req, KindInstance, "DBInstanceIdentifier", r.versionOf(cluster))
	if err != nil {
		return nil, err
	}
	if err := r.readClass(req, db, ""); err != nil {
		return nil, err
	}
	db.access = cluster.access
	db.access.Public = pick(req.Has("PubliclyAccessible"), req.flag("PubliclyAccessible"), cluster.access.SubnetGroup == defaultSubnetGroup)
	cluster.enrol(db)
	return db, nil
}

func (r *RDS) readClass(req *request, db *database, fallback string) error {
	db.class = cmp.Or(req.Get("DBInstanceClass"), fallback)
	if v := r.versionOf(db); !v.runsOn(db.class) || !slices.Contains(r.classesOf(v), db.class) && db.class != fallback {
		return unsupportedClass(db.class, v)
	}
	return nil
}

// createReplica makes a read replica in its source's region, which gets the source's groups and no backups.
func (r *RDS) createReplica(req *request) (any, error) {
	source, err := r.lookUp(req, KindInstance, "SourceDBInstanceIdentifier")
	switch {
	case err != nil:
		return nil, err
	case source.cluster != nil || source.machine != nil:
		return nil, refuse(codeValue, "The simulator makes no read replica of %s, which is live or in a cluster.", source.id)
	case req.Has("DBParameterGroupName") && (isPostgres(source.engine) || source.engine == mysql):
		return nil, refuse(codeCombination, "A parameter group can't be specified for a read replica in the same region.")
	case source.backupRetention == 0:
		return nil, refuse(codeInstanceState, "Automated backups are not enabled for this database instance.")
	case !source.ready():
		return nil, instanceBusy()
	}
	db, err := r.draft(req, KindInstance, "DBInstanceIdentifier", r.versionOf(source))
	if err != nil {
		return nil, err
	}
	db.holdDataOf(source)
	db.backupRetention, db.group, db.access.SubnetGroup = 0, source.group, source.access.SubnetGroup
	if err := cmp.Or(db.readSizes(req), r.readClass(req, db, source.class)); err != nil {
		return nil, err
	}
	follow(source, db)
	r.admit(db, r.restoreTime())
	return struct{ DBInstance instanceXML }{r.instanceXML(db)}, nil
}
