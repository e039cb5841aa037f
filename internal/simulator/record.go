package simulator

import (
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// A Kind is a type of resource.
type Kind string

// The kinds of resource.
const (
	KindGlobalCluster         Kind = "global-cluster"
	KindCluster               Kind = "db-cluster"
	KindInstance              Kind = "db-instance"
	KindParameterGroup        Kind = "db-parameter-group"
	KindClusterParameterGroup Kind = "db-cluster-parameter-group"
	KindOptionGroup           Kind = "option-group"
	KindSnapshot              Kind = "snapshot"
	KindDeployment            Kind = "blue-green-deployment"
)

// A Call is a request that RDS received.
type Call struct {
	Time   time.Time
	Region string
	Action string
	Params url.Values
	// ErrorCode is empty if the call succeeded.
	ErrorCode string
	// Write is set for an action that changes things, even if it was refused.
	Write     bool
	ReplyLost bool
	// SetOff names the changes, queued earlier, that the call applied.
	SetOff []string
}

// An Upgrade is one cluster's or instance's attempt at a new version. The
// instances of a cluster have none of their own.
type Upgrade struct {
	Resource string
	Region   string
	From, To string
	Major    bool
	// Via is the global database, source or deployment that took this one along.
	Via string
	// CopyOf is set for a copy or a green: the database whose data it holds.
	CopyOf string
	// Start and End are zero until they have happened.
	Accepted, Start, End time.Time
	Outcome              Outcome
	// SetOff names the changes, queued earlier, that were applied with it.
	SetOff []string
}

// DatabaseState is the truth about a database, whatever the API lets on.
type DatabaseState struct {
	Kind                    Kind
	ID, Region, ARN         string
	Engine, Version, Status string
	// Parent is the cluster of an instance, or the global database of a cluster,
	// and Writer says whether this is its writer or primary.
	Parent string
	Writer bool
	// Source is what a replica follows.
	Source, Replication string
	Class               string
	// ParameterGroup is the cluster parameter group for a cluster, whose
	// ApplyStatus is in-sync only if it is so on every instance.
	ParameterGroup, ApplyStatus, OptionGroup string
	Pending                                  Pending
	Tags                                     map[string]string
	Access                                   Access
	Protected                                bool
	ResourceID                               string
	MultiAZ                                  bool
	StorageType                              string
	Storage, MaxStorage, BackupRetention     int
	// CreatedBy is the action that made it, and empty if the scenario did.
	// CopyOf is the present name of the database whose data it was made from.
	CreatedBy, CopyOf string
	// Clone marks a copy that shares its source's volume, and Promoted a green
	// that has become production.
	Clone, Promoted bool
	// Endpoint is the host and port of a live database, and empty for any other.
	Endpoint string
}

// A Deletion is a resource that a call deleted.
type Deletion struct {
	Time       time.Time
	Action     string
	Kind       Kind
	ID, Region string
	// These are as in DatabaseState; the last two of a snapshot are its source's.
	CreatedBy, CopyOf string
	Promoted          bool
}

// DeploymentState is the truth about a blue/green deployment.
type DeploymentState struct {
	ID, Name, Region, Status string
	Tags                     map[string]string
}

// SnapshotState is the truth about a snapshot.
type SnapshotState struct {
	// Kind is that of the source.
	Kind               Kind
	ID, Region, Source string
	Version, Status    string
	// Type is manual or automated. ByRDS marks those that an upgrade took itself.
	Type    string
	ByRDS   bool
	Created time.Time
	// CreatedBy is the action that asked for it, if any. CopyOf is its source's.
	CreatedBy, CopyOf string
	Tags              map[string]string
}

// GroupState is the truth about a custom group.
type GroupState struct {
	Kind                  Kind
	Name, Region          string
	Family, Engine, Major string
	Parameters            map[string]string
	Options               []Option
	Tags                  map[string]string
}

// Calls returns every request so far, oldest first.
func (r *RDS) Calls() []Call {
	defer r.lock()()
	return slices.Clone(r.calls)
}

// Upgrades returns every upgrade that RDS set going, oldest first. One that is
// only queued for the maintenance window is not among them.
func (r *RDS) Upgrades() []Upgrade {
	defer r.lock()()
	return mapped(r.upgrades, func(u *Upgrade) Upgrade { return *u })
}

// Databases returns every global database, cluster and instance as it is now.
func (r *RDS) Databases() []DatabaseState {
	defer r.lock()()
	states := mapped(r.globals, func(g *global) DatabaseState {
		return DatabaseState{
			CreatedBy: g.primary().createdBy, Promoted: g.primary().promoted,
			Kind: KindGlobalCluster, ID: g.id, ARN: g.arn(), Engine: g.primary().engine,
			Version: g.primary().version, Status: r.globalStatus(g), Tags: maps.Clone(g.tags),
		}
	})
	for _, db := range r.databases {
		state := db.state()
		if db.server() != nil {
			state.Endpoint = server.Address(r.endpointOf(db).Port)
		}
		states = append(states, state)
	}
	return states
}

func (db *database) state() DatabaseState {
	state := DatabaseState{
		Kind: db.kind, ID: db.id, Region: db.region, ARN: db.arn(),
		Engine: db.engine, Version: db.version, Status: db.status,
		Writer: db.writer, Replication: db.replication, Class: db.class,
		ParameterGroup: db.group.name, ApplyStatus: db.applyStatus,
		Pending: db.pending, Tags: maps.Clone(db.tags), Access: db.access.clone(), Protected: db.protected,
		MultiAZ: db.multiAZ, StorageType: db.storageType, Storage: db.storage, MaxStorage: db.maxStorage, BackupRetention: db.backupRetention,

		ResourceID: db.resourceID(), CreatedBy: db.createdBy, CopyOf: db.copyOf(), Clone: db.clone, Promoted: db.promoted,
	}
	switch {
	case db.cluster != nil:
		state.Parent = db.cluster.id
	case db.global != nil:
		state.Parent = db.global.id
	}
	if db.source != nil {
		state.Source = db.source.id
	}
	if db.options != nil {
		state.OptionGroup = db.options.name
	}
	for _, member := range db.members {
		if member.clusterApplyStatus != inSync {
			state.ApplyStatus = member.clusterApplyStatus
		}
	}
	return state
}

// Snapshots returns every snapshot as it is now.
func (r *RDS) Snapshots() []SnapshotState {
	defer r.lock()()
	return mapped(r.snapshots, func(s *snapshot) SnapshotState {
		state := s.SnapshotState
		state.Tags = maps.Clone(s.Tags)
		return state
	})
}

// Deletions returns everything that was deleted, oldest first.
func (r *RDS) Deletions() []Deletion {
	defer r.lock()()
	return slices.Clone(r.deletions)
}

// SwitchoversUndone counts the switchovers that have timed out.
func (r *RDS) SwitchoversUndone() int {
	defer r.lock()()
	return r.switchoversUndone
}

// Deployments returns every blue/green deployment as it is now.
func (r *RDS) Deployments() []DeploymentState {
	defer r.lock()()
	return mapped(r.deployments, func(d *deployment) DeploymentState {
		return DeploymentState{d.id, d.name, d.region, d.status, maps.Clone(d.tags)}
	})
}

// Groups returns every custom group as it is now.
func (r *RDS) Groups() []GroupState {
	defer r.lock()()
	return mapped(where(r.groups, (*group).custom), func(g *group) GroupState {
		return GroupState{
			Kind: g.kind, Name: g.name, Region: g.region, Family: g.family, Engine: g.engine, Major: g.major,
			Parameters: maps.Clone(g.parameters), Options: slices.Clone(g.options), Tags: maps.Clone(g.tags),
		}
	})
}
