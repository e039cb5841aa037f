package simulator

import (
	"slices"
	"time"
)

type globalXML struct {
	GlobalClusterIdentifier, GlobalClusterArn string
	ResourceID                                string `xml:"GlobalClusterResourceId"`
	Status, Engine, EngineVersion             string
	FailoverState                             *failoverXML
	Members                                   []globalMemberXML `xml:"GlobalClusterMembers>GlobalClusterMember"`
	Tags                                      []tagXML          `xml:"TagList>Tag"`
}

type failoverXML struct{ Status, FromDbClusterArn, ToDbClusterArn string }

type globalMemberXML struct {
	DBClusterArn          string
	IsWriter              bool
	Readers               []string `xml:"Readers>member"`
	SynchronizationStatus string   `xml:",omitempty"`
}

func (r *RDS) describeGlobalClusters(req *request) (any, error) {
	globals := r.globals
	if req.namesOneResource() {
		g, err := r.lookUpGlobal(req)
		if err != nil {
			return nil, err
		}
		globals = []*global{g}
	}
	globals, marker, err := page(r, req, globals, usualPageLimit)
	return struct {
		Marker string `xml:",omitempty"`
		// The item's name is wrong in RDS too.
		Globals []globalXML `xml:"GlobalClusters>GlobalClusterMember"`
	}{marker, mapped(globals, r.globalXML)}, err
}

func (r *RDS) globalXML(g *global) globalXML {
	primary := g.primary()
	out := globalXML{
		GlobalClusterIdentifier: g.id, GlobalClusterArn: g.arn(), ResourceID: "cluster-" + g.id,
		Status: r.globalStatus(g), Engine: primary.engine, EngineVersion: primary.version, Tags: tagsXML(g.tags),
	}
	if g.failover != "" {
		out.FailoverState = &failoverXML{g.failover, primary.arn(), g.members[len(g.members)-1].arn()}
	}
	for _, db := range r.listingOrder(g.members) {
		member := globalMemberXML{DBClusterArn: db.arn(), IsWriter: db.writer, SynchronizationStatus: db.replication}
		if db.writer {
			member.Readers, member.SynchronizationStatus = mapped(g.members[1:], (*database).arn), ""
		}
		if r.switches.GlobalVersionLeads && below(out.EngineVersion, db.version) {
			out.EngineVersion = db.version
		}
		out.Members = append(out.Members, member)
	}
	return out
}

// listingOrder puts the writer last: RDS promises no order.
func (r *RDS) listingOrder(members []*database) []*database {
	members = slices.Clone(members)
	if !r.switches.WriterListedFirst {
		slices.Reverse(members)
	}
	return members
}

// sharedXML is what clusters and instances spell alike.
type sharedXML struct {
	accessXML
	LatestRestorableTime       string `xml:",omitempty"`
	Engine, EngineVersion      string
	AllocatedStorage           int
	StorageType                string
	BackupRetentionPeriod      int
	PreferredMaintenanceWindow string
	MultiAZ                    bool
	DeletionProtection         bool
	AutoMinorVersionUpgrade    bool
	PendingModifiedValues      *pendingXML
	Tags                       []tagXML `xml:"TagList>Tag"`
}

type pendingXML struct {
	DBClusterIdentifier, DBInstanceIdentifier string `xml:",omitempty"`
	EngineVersion                             string `xml:",omitempty"`
	DBInstanceClass                           string `xml:",omitempty"`
	AllocatedStorage                          int    `xml:",omitempty"`
	MasterUserPassword                        string `xml:",omitempty"`
	BackupRetentionPeriod                     *int
	MultiAZ                                   *bool
}

type statusInfoXML struct {
	StatusType, Status string
	Normal             bool
}

func (r *RDS) sharedXML(db *database) sharedXML {
	p := db.pending
	return sharedXML{
		accessXML:            db.accessXML(),
		LatestRestorableTime: pick(db.backupRetention > 0 && db.status != statusCreating, timestamp(r.now.Add(-5*time.Minute)), ""),
		Engine:               db.engine, EngineVersion: db.version, AllocatedStorage: db.storage, StorageType: db.storageType,
		BackupRetentionPeriod: db.backupRetention, PreferredMaintenanceWindow: db.window.String(),
		MultiAZ: db.multiAZ || len(db.members) > 1, DeletionProtection: db.protected, AutoMinorVersionUpgrade: true,
		PendingModifiedValues: &pendingXML{
			pick(db.kind == KindCluster, p.ID, ""), pick(db.kind == KindInstance, p.ID, ""),
			p.Version, p.Class, p.Storage, pick(p.Password, "****", ""), p.BackupRetention, p.MultiAZ,
		},
		Tags: tagsXML(db.tags),
	}
}

// listed reports whether RDS shows that db follows a source.
func (r *RDS) listed(db *database) bool {
	return db.source != nil && (!r.switches.GreenUnlisted || db.greenIn == nil || db != db.greenIn.green())
}

func (r *RDS) statusInfos(db *database) []statusInfoXML {
	followsOutsider := db.source == nil && db.global == nil && db.replication != ""
	if !r.listed(db) && !followsOutsider && db.replication != degraded {
		return nil
	}
	return []statusInfoXML{{"read replication", db.replication, db.replication == replicating}}
}

// reference is how db names a source or a replica: by ARN across regions.
func (r *RDS) reference(db, other *database) string {
	return pick(other.region != db.region || r.switches.ReplicasByARN, other.arn(), other.id)
}

type clusterXML struct {
	sharedXML
	DBClusterIdentifier, DBClusterArn string
	ResourceID                        string `xml:"DbClusterResourceId"`
	Status, EngineMode, Endpoint      string
	DBClusterParameterGroup           string
	DBSubnetGroup, ClusterCreateTime  string
	Port                              int
	Roles                             []roleXML          `xml:"AssociatedRoles>DBClusterRole"`
	DBClusterInstanceClass            string             `xml:",omitempty"`
	GlobalClusterIdentifier           string             `xml:",omitempty"`
	ReplicationSourceIdentifier       string             `xml:",omitempty"`
	Replicas                          []string           `xml:"ReadReplicaIdentifiers>ReadReplicaIdentifier"`
	StatusInfos                       []statusInfoXML    `xml:"StatusInfos>DBClusterStatusInfo"`
	Members                           []clusterMemberXML `xml:"DBClusterMembers>DBClusterMember"`
	Capacity                          *capacityXML       `xml:"ServerlessV2ScalingConfiguration"`
	DataAPI                           bool               `xml:"HttpEndpointEnabled"`
	LocalWriteForwardingStatus        string             `xml:",omitempty"`
	LimitlessDatabase                 *limitlessXML
}

type clusterMemberXML struct {
	DBInstanceIdentifier, DBClusterParameterGroupStatus string
	IsClusterWriter                                     bool
}

type capacityXML struct{ MinCapacity, MaxCapacity float64 }

type limitlessXML struct{ Status string }

func (r *RDS) describeClusters(req *request) (any, error) {
	clusters, marker, err := r.listDatabases(req, KindCluster, "db-cluster-id", "db-cluster-resource-id", "engine")
	return struct {
		Marker   string       `xml:",omitempty"`
		Clusters []clusterXML `xml:"DBClusters>DBCluster"`
	}{marker, mapped(clusters, r.clusterXML)}, err
}

func (r *RDS) clusterXML(db *database) clusterXML {
	out := clusterXML{
		sharedXML: r.sharedXML(db), DBClusterIdentifier: db.id, DBClusterArn: db.arn(), ResourceID: db.resourceID(),
		Status: db.status, EngineMode: pick(db.serverlessV1, "serverless", "provisioned"),
		DBClusterParameterGroup: db.group.name, DBSubnetGroup: db.access.SubnetGroup,
		ClusterCreateTime: timestamp(db.created), Roles: db.rolesXML(),
		DBClusterInstanceClass: db.class, Replicas: mapped(where(db.replicas, r.listed), (*database).arn), StatusInfos: r.statusInfos(db),
		DataAPI:                    slices.Contains(db.uses, FeatureDataAPI),
		LocalWriteForwardingStatus: pick(slices.Contains(db.uses, FeatureWriteForwarding), "enabled", ""),
	}
	out.Endpoint, out.Port = r.address(db)
	if db.pending == (Pending{}) || r.switches.ClustersHidePending {
		out.PendingModifiedValues = nil
	}
	if db.global != nil {
		out.GlobalClusterIdentifier = db.global.id
	}
	if r.listed(db) {
		out.ReplicationSourceIdentifier = db.source.arn()
	}
	if db.capacity != nil {
		out.Capacity = &capacityXML{db.capacity.Min, db.capacity.Max}
	}
	if slices.Contains(db.uses, FeatureLimitless) {
		out.LimitlessDatabase = &limitlessXML{"active"}
	}
	// A global secondary is read-only, so none of its instances is a writer.
	secondary := db.global != nil && !db.writer && !r.switches.SecondariesHaveWriter
	for _, member := range r.listingOrder(db.members) {
		out.Members = append(out.Members, clusterMemberXML{member.id, member.clusterApplyStatus, member.writer && !secondary})
	}
	return out
}

type instanceXML struct {
	sharedXML
	DBInstanceIdentifier, DBInstanceArn string
	ResourceID                          string `xml:"DbiResourceId"`
	DBInstanceStatus, DBInstanceClass   string
	LicenseModel, AvailabilityZone      string
	Endpoint                            *endpointXML
	InstanceCreateTime                  string                   `xml:",omitempty"`
	Roles                               []roleXML                `xml:"AssociatedRoles>DBInstanceRole"`
	SubnetGroup                         string                   `xml:"DBSubnetGroup>DBSubnetGroupName"`
	StorageOperationStatus              string                   `xml:",omitempty"`
	MaxAllocatedStorage                 int                      `xml:",omitempty"`
	DBClusterIdentifier                 string                   `xml:",omitempty"`
	SourceInstance                      string                   `xml:"ReadReplicaSourceDBInstanceIdentifier,omitempty"`
	SourceCluster                       string                   `xml:"ReadReplicaSourceDBClusterIdentifier,omitempty"`
	Replicas                            []string                 `xml:"ReadReplicaDBInstanceIdentifiers>ReadReplicaDBInstanceIdentifier"`
	StatusInfos                         []statusInfoXML          `xml:"StatusInfos>DBInstanceStatusInfo"`
	ParameterGroup                      parameterGroupStatusXML  `xml:"DBParameterGroups>DBParameterGroup"`
	OptionGroup                         optionGroupMembershipXML `xml:"OptionGroupMemberships>OptionGroupMembership"`
}

type endpointXML struct {
	Address string
	Port    int
}

type parameterGroupStatusXML struct{ DBParameterGroupName, ParameterApplyStatus string }

type optionGroupMembershipXML struct{ OptionGroupName, Status string }

func (r *RDS) describeInstances(req *request) (any, error) {
	instances, marker, err := r.listDatabases(req, KindInstance, "db-cluster-id", "db-instance-id", "dbi-resource-id", "engine")
	return struct {
		Marker    string        `xml:",omitempty"`
		Instances []instanceXML `xml:"DBInstances>DBInstance"`
	}{marker, mapped(instances, r.instanceXML)}, err
}

func (r *RDS) instanceXML(db *database) instanceXML {
	out := instanceXML{
		sharedXML: r.sharedXML(db), DBInstanceIdentifier: db.id, DBInstanceArn: db.arn(), ResourceID: db.resourceID(),
		DBInstanceStatus: db.status, DBInstanceClass: db.class, LicenseModel: licenseModel(db.engine),
		AvailabilityZone: db.region + "a", SubnetGroup: db.access.SubnetGroup, Roles: db.rolesXML(),
		MaxAllocatedStorage: db.maxStorage, StatusInfos: r.statusInfos(db),
		Replicas:       mapped(where(db.replicas, r.listed), func(replica *database) string { return r.reference(db, replica) }),
		ParameterGroup: parameterGroupStatusXML{db.group.name, db.applyStatus},
		OptionGroup:    optionGroupMembershipXML{db.options.name, inSync},
	}
	if db.status != statusCreating {
		host, port := r.address(db)
		out.Endpoint, out.InstanceCreateTime = &endpointXML{host, port}, timestamp(db.created)
	}
	loading := time.Duration(r.scenario.Timing.Initialize)
	if db.origin != nil && !isAurora(db.engine) && loading > 0 && r.now.Sub(db.created) < r.restoreTime()+loading {
		out.StorageOperationStatus = "Initializing"
	}
	if db.cluster != nil {
		out.DBClusterIdentifier = db.cluster.id
	}
	switch {
	case !r.listed(db):
	case db.source.kind == KindCluster:
		out.SourceCluster = r.reference(db, db.source)
	default:
		out.SourceInstance = r.reference(db, db.source)
	}
	return out
}

func (r *RDS) listDatabases(req *request, kind Kind, knownFilters ...string) ([]*database, string, error) {
	filter, err := req.filters(knownFilters...)
	if err != nil {
		return nil, "", err
	}
	databases := r.inRegion(kind, req.region)
	if req.namesOneResource() {
		db, err := r.lookUp(req, kind, lookupParameters[req.action])
		if err != nil {
			return nil, "", err
		}
		databases = []*database{db}
	}
	return page(r, req, where(databases, func(db *database) bool {
		return filter.selects(db) && filter.pass("engine", db.engine) &&
			filter.pass("dbi-resource-id", db.resourceID()) && filter.pass("db-cluster-resource-id", db.resourceID())
	}), usualPageLimit)
}

// selects applies db-cluster-id, which takes in a cluster's instances, and
// db-instance-id.
func (f filters) selects(db *database) bool {
	var asCluster, asInstance []string
	if db.kind == KindCluster {
		asCluster = []string{db.id, db.arn()}
	} else {
		asInstance = []string{db.id, db.arn()}
	}
	if db.cluster != nil {
		asCluster = []string{db.cluster.id, db.cluster.arn()}
	}
	return f.pass("db-cluster-id", asCluster...) && f.pass("db-instance-id", asInstance...)
}
