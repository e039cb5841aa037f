package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Statuses that the simulator itself sets or tests.
const (
	statusAvailable = "available"
	statusUpgrading = "upgrading"
	statusStopped   = "stopped"
	statusRebooting = "rebooting"

	inSync        = "in-sync"
	pendingReboot = "pending-reboot"

	replicating = "replicating"
	terminated  = "terminated"
	degraded    = "replication degraded"

	multiAZClusterClass = "db.m6gd.large"
)

// A database is a cluster or an instance.
type database struct {
	kind            Kind
	id, region      string
	engine, version string
	status          string
	// statusChanges lets a timer see that the status it was to end is gone.
	statusChanges int
	serial        int
	created       time.Time
	// createdBy is the action that made it, unless the scenario did.
	createdBy string
	// doomed is set once its deletion has begun.
	doomed bool
	// past has the version that it had when each of its upgrades began.
	past []pastVersion
	// newName is the identifier that it is being renamed to.
	newName string
	// machine is set for a live instance or cluster, and not for a cluster's instances.
	machine *machine

	// origin is the database whose data a copy or a green holds.
	origin *database
	clone  bool
	// greenIn is set until the switchover, and promoted after it.
	greenIn  *deployment
	promoted bool

	global  *global
	cluster *database
	members []*database
	// writer marks a cluster's writer instance and a global database's primary.
	writer      bool
	source      *database
	replicas    []*database
	replication string

	group, options *group
	applyStatus    string
	// clusterApplyStatus is how the cluster's group stands on this instance.
	clusterApplyStatus string

	class, storageType  string
	storage, maxStorage int
	freeStorage         *float64
	backupRetention     int
	multiAZ, protected  bool
	serverlessV1        bool
	capacity            *Capacity
	uses                []Feature
	window              window
	access              Access
	upgradeTakes        Duration

	pending Pending
	// pendingGroups were sent with the pending version, and wait with it.
	pendingGroups groupChoice
	attempt       *attempt
	maintenance   []Maintenance
	integrations  []string
	logs          []logFile
	tags          map[string]string
}

func (db *database) arn() string {
	if db.kind == KindCluster {
		return arn(db.region, "cluster", db.id)
	}
	return arn(db.region, "db", db.id)
}

func (db *database) resourceID() string {
	return fmt.Sprintf("%s-SIMULATED%017d", pick(db.kind == KindCluster, "cluster", "db"), db.serial)
}

// is reports whether name is the database's identifier or ARN.
func (db *database) is(name string) bool {
	return strings.EqualFold(name, db.id) || strings.Contains(name, ":") && strings.EqualFold(name, db.arn())
}

func (db *database) copyOf() string {
	if db.origin == nil {
		return ""
	}
	return db.origin.id
}

func (db *database) isMultiAZCluster() bool {
	return db.kind == KindCluster && (db.engine == mysql || db.engine == postgres)
}

// ready reports whether RDS takes changes in the present status.
func (db *database) ready() bool {
	return db.status == statusAvailable || db.status == "storage-optimization"
}

// withMembers is the database followed by its instances, the writer first.
func (db *database) withMembers() []*database { return append([]*database{db}, db.members...) }

// instances are the machines that the database runs on, the writer first.
func (db *database) instances() []*database {
	if db.kind == KindInstance {
		return []*database{db}
	}
	return db.members
}

// liveReplicas leaves out those whose replication has ended for good.
func (db *database) liveReplicas() []*database {
	return where(db.replicas, func(replica *database) bool { return replica.replication != terminated })
}

func (db *database) setStatus(status string) {
	if db.doomed {
		return
	}
	db.status = status
	db.statusChanges++
}

// hold sets a status that gives way to "available" after d, or never if d is 0.
func (r *RDS) hold(db *database, status string, d time.Duration) { r.holdFor(db, status, d, nil) }

// holdFor is hold for a status that also lasts as long as the job that starts the database's server.
func (r *RDS) holdFor(db *database, status string, d time.Duration, start *job) {
	db.setStatus(status)
	if d == 0 {
		return
	}
	changes := db.statusChanges
	r.afterJob(d, start, func() {
		switch err := start.failure(); {
		case db.statusChanges != changes:
		case err != nil:
			db.setStatus(pick(status == statusCreating, "incompatible-restore", "incompatible-parameters"))
			r.emit(db, "failure", "The database could not be started: "+err.Error())
		default:
			db.setStatus(statusAvailable)
		}
	})
}

func (r *RDS) versionOf(db *database) *engineVersion {
	return r.catalogue.describe(db.engine, db.version)
}

func (r *RDS) inRegion(kind Kind, region string) []*database {
	return where(r.databases, func(db *database) bool { return db.kind == kind && db.region == region })
}

func (r *RDS) find(kind Kind, region, name string) *database {
	return first(r.databases, func(db *database) bool { return db.kind == kind && db.region == region && db.is(name) })
}

// lookUp finds the database that a parameter of the request names. Another
// region's is not found, even by ARN.
func (r *RDS) lookUp(req *request, kind Kind, parameter string) (*database, error) {
	if err := req.require(parameter); err != nil {
		return nil, err
	}
	name := req.Get(parameter)
	if db := r.find(kind, req.region, name); db != nil {
		return db, nil
	}
	if kind == KindCluster {
		return nil, refuse("DBClusterNotFoundFault", "DBCluster %s not found.", name)
	}
	return nil, refuse("DBInstanceNotFound", "DBInstance %s not found.", name)
}

// A global is a global database. Its members are listed primary first.
type global struct {
	id               string
	members          []*database
	status, failover string
	tags             map[string]string
}

func (g *global) primary() *database { return g.members[0] }

func (g *global) arn() string {
	return fmt.Sprintf("arn:%s:rds::%s:global-cluster:%s", partition(g.primary().region), Account, g.id)
}

func (r *RDS) globalStatus(g *global) string {
	if slices.ContainsFunc(g.members, func(member *database) bool {
		a := member.attempt
		return a != nil && (r.switches.OneMemberAtATime && a.via == "" || a.via != "" && member.status != statusAvailable)
	}) {
		return r.upgradingStatus()
	}
	return g.status
}

func (r *RDS) upgradingStatus() string { return cmp.Or(r.switches.UpgradingStatus, statusUpgrading) }

func (r *RDS) lookUpGlobal(req *request) (*global, error) {
	if err := req.require("GlobalClusterIdentifier"); err != nil {
		return nil, err
	}
	name := req.Get("GlobalClusterIdentifier")
	if g := first(r.globals, func(g *global) bool { return fits(name, g.id) || fits(name, g.arn()) }); g != nil {
		return g, nil
	}
	return nil, globalNotFound(name)
}

func globalNotFound(name string) error {
	return refuse("GlobalClusterNotFoundFault", "Global cluster '%s' not found", name)
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
