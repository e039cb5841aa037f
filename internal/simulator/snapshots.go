package simulator

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

const (
	manual          = "manual"
	statusBackingUp = "backing-up"
)

type snapshot struct {
	SnapshotState
	of *database
	// machine has the data of a live database, once the job copied is over.
	machine *machine
	copied  *job
}

func (s *snapshot) arn() string {
	return arn(s.Region, pick(s.Kind == KindCluster, "cluster-snapshot", "snapshot"), s.ID)
}

func (r *RDS) snapshotsIn(kind Kind, region string) []*snapshot {
	return where(r.snapshots, func(s *snapshot) bool { return s.Kind == kind && s.Region == region })
}

func (r *RDS) snapshotTime() time.Duration { return r.scenario.Timing.Snapshot.or(2 * time.Minute) }

func (r *RDS) lookUpSnapshot(req *request, kind Kind) (*snapshot, error) {
	parameter := pick(kind == KindCluster, "DBClusterSnapshotIdentifier", "DBSnapshotIdentifier")
	if err := req.require(parameter); err != nil {
		return nil, err
	}
	return r.findSnapshot(kind, req.region, req.Get(parameter))
}

func (r *RDS) findSnapshot(kind Kind, region, name string) (*snapshot, error) {
	if s := first(r.snapshotsIn(kind, region), func(s *snapshot) bool { return fits(name, s.ID) || fits(name, s.arn()) }); s != nil {
		return s, nil
	}
	return nil, snapshotNotFound(kind, name)
}

func snapshotNotFound(kind Kind, name string) error {
	return refuse(pick(kind == KindCluster, "DBClusterSnapshotNotFoundFault", "DBSnapshotNotFound"), "Snapshot not found: %s", name)
}

func (s *snapshot) stateCode() string {
	return pick(s.Kind == KindCluster, "InvalidDBClusterSnapshotStateFault", "InvalidDBSnapshotState")
}

func (s *snapshot) busy() error {
	return refuse(s.stateCode(), "The snapshot %s is not available: its status is %s.", s.ID, s.Status)
}

func (r *RDS) addSnapshot(db *database, id string, tags map[string]string) *snapshot {
	s := &snapshot{of: db, SnapshotState: SnapshotState{
		Kind: db.kind, ID: strings.ToLower(id), Region: db.region, Source: db.id,
		Version: db.version, Status: statusAvailable, Type: manual, Created: r.now, Tags: tags, CopyOf: db.copyOf(),
	}}
	s.machine, s.copied = r.copyMachine(db.machine)
	r.snapshots = append(r.snapshots, s)
	return s
}

// takeUpgradeSnapshot takes the snapshot that RDS makes by itself, if any.
func (r *RDS) takeUpgradeSnapshot(a *attempt) {
	db := a.db
	name := strings.ReplaceAll(fmt.Sprintf("preupgrade-%s-%s-to-%s", db.id, db.version, a.to.name()), ".", "-")
	switch {
	case isAurora(db.engine) && a.record.Major && (db.global == nil || db.writer):
		r.addSnapshot(db, name+r.now.Format("-2006-01-02-15-04"), map[string]string{}).ByRDS = true
	case !isAurora(db.engine) && db.backupRetention > 0 && db.source == nil:
		s := r.addSnapshot(db, fmt.Sprintf("rds:%s-%d", name, r.now.UnixMilli()), map[string]string{})
		s.Type, s.ByRDS = "automated", true
	}
}

func (r *RDS) createClusterSnapshot(req *request) (any, error) {
	s, err := r.createSnapshot(req, KindCluster, "DBClusterIdentifier", "DBClusterSnapshotIdentifier")
	return struct{ DBClusterSnapshot snapshotXML }{s}, err
}

func (r *RDS) createInstanceSnapshot(req *request) (any, error) {
	s, err := r.createSnapshot(req, KindInstance, "DBInstanceIdentifier", "DBSnapshotIdentifier")
	return struct{ DBSnapshot snapshotXML }{s}, err
}

func (r *RDS) createSnapshot(req *request, kind Kind, sourceParameter, nameParameter string) (snapshotXML, error) {
	db, err := r.lookUp(req, kind, sourceParameter)
	if err != nil {
		return snapshotXML{}, err
	}
	id := req.Get(nameParameter)
	tags, err := req.tags()
	err = cmp.Or(err, checkIdentifier(nameParameter, id, pick(kind == KindCluster, 63, 255)), r.checkSnapshot(db, id))
	if err != nil {
		return snapshotXML{}, err
	}

	s := r.addSnapshot(db, id, tags)
	s.Status, s.CreatedBy = statusCreating, req.action
	takes := r.snapshotTime()
	r.afterJob(takes, s.copied, func() {
		s.Status = pick(r.switches.SnapshotsFail || s.copied.failure() != nil, "failed", statusAvailable)
	})
	// The database stays busy for a little longer than its snapshot.
	r.hold(db, statusBackingUp, takes+r.scenario.Timing.instanceLag()/2)
	return s.xml(), nil
}

func (r *RDS) checkSnapshot(db *database, id string) error {
	taken := first(r.snapshotsIn(db.kind, db.region), func(s *snapshot) bool { return strings.EqualFold(s.ID, id) }) != nil
	switch {
	case taken:
		return refuse(pick(db.kind == KindCluster, "DBClusterSnapshotAlreadyExistsFault", "DBSnapshotAlreadyExists"),
			"Cannot create the snapshot because a snapshot with the identifier %s already exists.", id)
	case db.cluster != nil:
		return refuse(codeValue, "The specified instance is a member of a cluster and a snapshot cannot be created directly. Please use the CreateDBClusterSnapshot API instead.")
	case !db.ready():
		return refuse(pick(db.kind == KindCluster, codeClusterState, codeInstanceState),
			"Cannot create a snapshot because %s is not currently in the available state.", db.id)
	}
	return r.checkQuota(db.region, db.kind)
}

// snapshotXML has the names of both kinds; one set is filled.
type snapshotXML struct {
	DBClusterSnapshotIdentifier, DBClusterSnapshotArn, DBClusterIdentifier string `xml:",omitempty"`
	DBSnapshotIdentifier, DBSnapshotArn, DBInstanceIdentifier              string `xml:",omitempty"`
	Engine, EngineVersion, Status, SnapshotType, SnapshotCreateTime        string
	PercentProgress                                                        int
	Tags                                                                   []tagXML `xml:"TagList>Tag"`
}

func (s *snapshot) xml() snapshotXML {
	out := snapshotXML{
		Engine: s.of.engine, EngineVersion: s.Version, Status: s.Status, SnapshotType: s.Type,
		SnapshotCreateTime: timestamp(s.Created), PercentProgress: pick(s.Status == statusAvailable, 100, 0), Tags: tagsXML(s.Tags),
	}
	if s.Kind == KindCluster {
		out.DBClusterSnapshotIdentifier, out.DBClusterSnapshotArn, out.DBClusterIdentifier = s.ID, s.arn(), s.Source
	} else {
		out.DBSnapshotIdentifier, out.DBSnapshotArn, out.DBInstanceIdentifier = s.ID, s.arn(), s.Source
	}
	return out
}

func (r *RDS) describeClusterSnapshots(req *request) (any, error) {
	rows, marker, err := r.listSnapshots(req, KindCluster, "DBClusterIdentifier", "db-cluster-id", "db-cluster-snapshot-id")
	return struct {
		Marker    string        `xml:",omitempty"`
		Snapshots []snapshotXML `xml:"DBClusterSnapshots>DBClusterSnapshot"`
	}{marker, rows}, err
}

func (r *RDS) describeInstanceSnapshots(req *request) (any, error) {
	rows, marker, err := r.listSnapshots(req, KindInstance, "DBInstanceIdentifier", "db-instance-id", "db-snapshot-id")
	return struct {
		Marker    string        `xml:",omitempty"`
		Snapshots []snapshotXML `xml:"DBSnapshots>DBSnapshot"`
	}{marker, rows}, err
}

func (r *RDS) listSnapshots(req *request, kind Kind, sourceParameter, sourceFilter, nameFilter string) ([]snapshotXML, string, error) {
	filter, err := req.filters(sourceFilter, nameFilter, "snapshot-type", "engine")
	if err != nil {
		return nil, "", err
	}
	name := req.Get(lookupParameters[req.action])
	named := where(r.snapshotsIn(kind, req.region), func(s *snapshot) bool { return fits(name, s.ID) || fits(name, s.arn()) })
	if name != "" && named == nil {
		return nil, "", snapshotNotFound(kind, name)
	}
	found, marker, err := page(r, req, where(named, func(s *snapshot) bool {
		source := database{kind: kind, id: s.Source, region: s.Region}
		return req.wants(sourceParameter, s.Source) && req.wants("SnapshotType", s.Type) && filter.selects(&source) &&
			filter.pass(nameFilter, s.ID, s.arn()) && filter.pass("snapshot-type", s.Type) && filter.pass("engine", s.of.engine)
	}), usualPageLimit)
	return mapped(found, (*snapshot).xml), marker, err
}
