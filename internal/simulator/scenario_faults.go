package simulator

// Faults are what goes wrong. In each list, the first entry that fits is used.
type Faults struct {
	Upgrades []UpgradeFault `json:"upgrades,omitempty"`
	Calls    []CallFault    `json:"calls,omitempty"`
	// SwitchoverTimeouts is how many blue/green switchovers time out.
	SwitchoverTimeouts int `json:"switchoverTimeouts,omitempty"`
}

// An Outcome is how an upgrade ends.
type Outcome string

// The outcomes of an upgrade.
const (
	// RolledBack ends available on the old version, with no API error.
	RolledBack Outcome = "rolled-back"
	// NeverStarted is accepted, and then nothing happens.
	NeverStarted Outcome = "never-started"
	// ReplicaBroken leaves a replica on the old version in incompatible-restore,
	// with its replication terminated.
	ReplicaBroken Outcome = "replica-broken"
	// Running has not ended; as a fault, it never does.
	Running Outcome = "running"
	// Succeeded, as a fault, only adds its events and logs.
	Succeeded Outcome = "succeeded"
)

// The values of UpgradeFault.Only.
const (
	OnlyOriginal = "original"
	OnlyCopies   = "copies"
)

// An UpgradeFault decides the fate of upgrades that RDS accepts.
type UpgradeFault struct {
	// Database, Region and Target narrow it down; each defaults to any. A global
	// database stands for its primary.
	Database string `json:"database,omitempty"`
	Region   string `json:"region,omitempty"`
	Target   string `json:"target,omitempty"`
	// A fault lies in the data, so it strikes a database's copies and its green
	// too, unless Only is OnlyOriginal or OnlyCopies.
	Only string `json:"only,omitempty"`
	// Count is how many upgrades it strikes. Default: all.
	Count int `json:"count,omitempty"`

	// Outcome defaults to RolledBack.
	Outcome Outcome `json:"outcome,omitempty"`
	// Hidden fails without the status ever reading "upgrading".
	Hidden bool `json:"hidden,omitempty"`
	// After is the time from start to end. A rollback defaults to 2m, or 2s if
	// hidden.
	After Duration `json:"after,omitempty"`
	// Status is what a failure leaves behind, in place of the usual one.
	Status string `json:"status,omitempty"`
	// Reason completes RDS's "cannot be upgraded" event. Without it, no event
	// tells of the failure.
	Reason string    `json:"reason,omitempty"`
	Events []Event   `json:"events,omitempty"`
	Logs   []LogFile `json:"logs,omitempty"`
}

// A CallFaultKind is a way for an API call to go wrong.
type CallFaultKind string

// The kinds of CallFault.
const (
	Throttle     CallFaultKind = "throttle"
	ServerError  CallFaultKind = "server-error"
	AccessDenied CallFaultKind = "access-denied"
	// Refuse answers HTTP 400 with the fault's own code and message.
	Refuse CallFaultKind = "refuse"
	// LostReply carries the call out, and then drops the connection.
	LostReply CallFaultKind = "lost-reply"
	// StaleRead repeats the last reply to the same read, if there was one.
	StaleRead CallFaultKind = "stale-read"
)

// A CallFault strikes API calls. Each of an SDK's retries is a call.
type CallFault struct {
	Kind CallFaultKind `json:"kind"`
	// Action, Region and Resource (an identifier among the call's parameters)
	// narrow it down; each defaults to any.
	Action   string `json:"action,omitempty"`
	Region   string `json:"region,omitempty"`
	Resource string `json:"resource,omitempty"`
	// Skip calls pass before Count calls are struck. Count defaults to all.
	Skip  int `json:"skip,omitempty"`
	Count int `json:"count,omitempty"`
	// Code and Message replace the kind's usual ones.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

// A Happening is something that others do to a database or an alarm meanwhile.
type Happening struct {
	// After counts from the start, or from the first call of the action OnCall.
	After    Duration `json:"after,omitempty"`
	OnCall   string   `json:"onCall,omitempty"`
	Database string   `json:"database,omitempty"`
	Region   string   `json:"region,omitempty"`

	// Alarm, in place of Database, names an alarm that goes into State (default ALARM).
	Alarm string `json:"alarm,omitempty"`
	State string `json:"state,omitempty"`

	// Failover makes the database the primary of its global database, or the
	// writer of its cluster.
	Failover bool `json:"failover,omitempty"`
	// DDL changes the schema, which breaks a green that follows logically.
	DDL bool `json:"ddl,omitempty"`
	// AutoMinor starts an upgrade to that version.
	AutoMinor string `json:"autoMinor,omitempty"`
	// Queue adds to the pending changes.
	Queue Pending `json:"queue,omitzero"`
	// Status holds until For has passed. Default: for good.
	Status      string   `json:"status,omitempty"`
	For         Duration `json:"for,omitempty"`
	Replication string   `json:"replication,omitempty"`
}
