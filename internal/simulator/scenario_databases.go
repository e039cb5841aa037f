package simulator

// A GlobalCluster is an Aurora global database.
type GlobalCluster struct {
	ID      string `json:"id"`
	Engine  string `json:"engine"`
	Version string `json:"version"`
	// Members lists the primary first. A member inherits the engine and the
	// version, and its identifier defaults to ID-REGION.
	Members []Cluster `json:"members"`
	Status  string    `json:"status,omitempty"`
	// Failover is a FailoverState status, such as "switching-over".
	Failover string `json:"failover,omitempty"`
	// BusyFor ends Status and Failover after that long. Default: never.
	BusyFor   Duration          `json:"busyFor,omitempty"`
	Upgrading *Upgrading        `json:"upgrading,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
}

// A Cluster is an Aurora, Neptune or DocumentDB cluster, or a Multi-AZ DB
// cluster when its engine is mysql or postgres.
type Cluster struct {
	ID      string `json:"id,omitempty"`
	Region  string `json:"region,omitempty"`
	Engine  string `json:"engine,omitempty"`
	Version string `json:"version,omitempty"`
	Status  string `json:"status,omitempty"`
	// BusyFor ends Status after that long. Default: never.
	BusyFor Duration `json:"busyFor,omitempty"`
	Live    *Live    `json:"live,omitempty"`

	// Instances lists the writer first. The default is one instance, or three
	// for a Multi-AZ DB cluster, named ID-1, ID-2 and so on.
	Instances []Instance `json:"instances,omitempty"`
	// Class and InstanceParameterGroup are the defaults of its instances.
	Class                  string `json:"class,omitempty"`
	InstanceParameterGroup string `json:"instanceParameterGroup,omitempty"`
	// Headless leaves the cluster without instances; NoWriter with readers only.
	Headless     bool      `json:"headless,omitempty"`
	NoWriter     bool      `json:"noWriter,omitempty"`
	ServerlessV1 bool      `json:"serverlessV1,omitempty"`
	ServerlessV2 *Capacity `json:"serverlessV2,omitempty"`
	// Uses names features in use: see the Feature constants.
	Uses []Feature `json:"uses,omitempty"`

	// Replicas are Aurora replica clusters, and ReadReplicas the instances that
	// follow a Multi-AZ DB cluster. Both inherit the engine, version and region.
	Replicas     []Cluster  `json:"replicas,omitempty"`
	ReadReplicas []Instance `json:"readReplicas,omitempty"`
	// Replication is a replica's health (default "replicating"), or a global
	// secondary's synchronization status (default "connected").
	Replication string `json:"replication,omitempty"`

	// ParameterGroup is the cluster parameter group. A group that the scenario
	// does not declare exists all the same, empty.
	ParameterGroup     string `json:"parameterGroup,omitempty"`
	ApplyStatus        string `json:"applyStatus,omitempty"`
	BackupRetention    *int   `json:"backupRetention,omitempty"` // days; default 7
	DeletionProtection bool   `json:"deletionProtection,omitempty"`
	Access             Access `json:"access,omitzero"`
	// Window defaults to half an hour, three days after the start.
	Window string `json:"window,omitempty"`

	Pending      Pending       `json:"pending,omitzero"`
	Maintenance  []Maintenance `json:"maintenance,omitempty"`
	Upgrading    *Upgrading    `json:"upgrading,omitempty"`
	UpgradeTakes Duration      `json:"upgradeTakes,omitempty"`

	// Integrations names zero-ETL integrations that read from the cluster.
	Integrations []string          `json:"integrations,omitempty"`
	Snapshots    []Snapshot        `json:"snapshots,omitempty"`
	Events       []Event           `json:"events,omitempty"`
	Logs         []LogFile         `json:"logs,omitempty"` // kept by the writer
	Tags         map[string]string `json:"tags,omitempty"`
}

// An Instance is a DB instance, alone or in a cluster. Its fields mean what
// Cluster's do.
type Instance struct {
	ID      string   `json:"id,omitempty"`
	Region  string   `json:"region,omitempty"`
	Engine  string   `json:"engine,omitempty"`
	Version string   `json:"version,omitempty"`
	Status  string   `json:"status,omitempty"`
	BusyFor Duration `json:"busyFor,omitempty"`
	Live    *Live    `json:"live,omitempty"`

	Class       string `json:"class,omitempty"`
	MultiAZ     bool   `json:"multiAZ,omitempty"`
	Storage     int    `json:"storage,omitempty"`    // GiB; default 100
	MaxStorage  int    `json:"maxStorage,omitempty"` // GiB; zero turns autoscaling off
	StorageType string `json:"storageType,omitempty"`
	// FreeStorage is what CloudWatch reports, in GiB. Default: half of Storage.
	FreeStorage *float64 `json:"freeStorage,omitempty"`

	// Replicas inherit the engine, version and region, and may have their own.
	Replicas    []Instance `json:"replicas,omitempty"`
	Replication string     `json:"replication,omitempty"`

	ParameterGroup     string `json:"parameterGroup,omitempty"`
	ApplyStatus        string `json:"applyStatus,omitempty"`
	OptionGroup        string `json:"optionGroup,omitempty"`
	BackupRetention    *int   `json:"backupRetention,omitempty"`
	DeletionProtection bool   `json:"deletionProtection,omitempty"`
	Window             string `json:"window,omitempty"`
	Access             Access `json:"access,omitzero"`

	Pending      Pending       `json:"pending,omitzero"`
	Maintenance  []Maintenance `json:"maintenance,omitempty"`
	Upgrading    *Upgrading    `json:"upgrading,omitempty"`
	UpgradeTakes Duration      `json:"upgradeTakes,omitempty"`

	Integrations []string          `json:"integrations,omitempty"`
	Snapshots    []Snapshot        `json:"snapshots,omitempty"`
	Events       []Event           `json:"events,omitempty"`
	Logs         []LogFile         `json:"logs,omitempty"`
	Tags         map[string]string `json:"tags,omitempty"`
}

// Live puts a real PostgreSQL or MySQL server behind a database.
type Live struct {
	// Setup is the path of a SQL file, which the master user runs once.
	Setup string `json:"setup,omitempty"`
}

// Capacity is a Serverless v2 range, in Aurora capacity units.
type Capacity struct {
	Min float64 `json:"min"`
	Max float64 `json:"max"`
}

// Pending is what waits for the maintenance window or for ApplyImmediately.
type Pending struct {
	ID              string `json:"id,omitempty"`
	Version         string `json:"version,omitempty"`
	Class           string `json:"class,omitempty"`
	Storage         int    `json:"storage,omitempty"`
	BackupRetention *int   `json:"backupRetention,omitempty"`
	MultiAZ         *bool  `json:"multiAZ,omitempty"`
	Password        bool   `json:"password,omitempty"`
}

// Maintenance is a pending maintenance action, such as "system-update".
type Maintenance struct {
	Action      string `json:"action"`
	Description string `json:"description,omitempty"`
	// ForcedIn makes the action mandatory, that long after the start.
	ForcedIn Duration `json:"forcedIn,omitempty"`
}

// Upgrading is an upgrade that RDS accepted before the scenario began.
type Upgrading struct {
	To string `json:"to"`
	// StartsIn keeps it in the start lag for that long.
	StartsIn Duration `json:"startsIn,omitempty"`
}

// A Snapshot is a manual snapshot taken before the scenario began.
type Snapshot struct {
	ID      string            `json:"id"`
	Version string            `json:"version,omitempty"`
	Status  string            `json:"status,omitempty"`
	Ago     Duration          `json:"ago,omitempty"`
	Tags    map[string]string `json:"tags,omitempty"`
}

// An Event is a line of a database's history.
type Event struct {
	Message  string `json:"message"`
	Category string `json:"category,omitempty"`
	// Ago dates it before the start or, in a fault, before the upgrade's end.
	Ago Duration `json:"ago,omitempty"`
}

// A LogFile is a file that DescribeDBLogFiles lists. In a fault, {from}, {to},
// {date} and {timestamp} in its name and text are filled in.
type LogFile struct {
	Name string   `json:"name"`
	Text string   `json:"text"`
	Ago  Duration `json:"ago,omitempty"`
}
