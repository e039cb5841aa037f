package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// A Snapshot is a manual snapshot of the primary.
type Snapshot struct {
	Name, ARN, Status, Version string
	// Taken is zero until RDS has fixed the snapshot's moment.
	Taken time.Time
	Tags  map[string]string
}

// EndedTag marks a snapshot whose run ended with every member as it began. Nothing resumes such a run.
const EndedTag = "stepup:ended"

// abandonedFor is how long after a run has died, having changed nothing, its snapshot still serves.
const abandonedFor = time.Hour

// SnapshotName is the same on every attempt of one run, so that a repeated call takes no second snapshot.
func SnapshotName(primary database.Ref, target string, executionID string) string {
	return snapshotStem(primary, target) + Digest(6, executionID)
}

// snapshotStem keeps the whole name within the 63 characters of a cluster snapshot's.
func snapshotStem(primary database.Ref, target string) string {
	_, short, found := strings.Cut(target, "mysql_aurora.")
	if !found {
		short = target
	}
	return Prefix + Slug(primary.ID, 23) + "-before-" + Slug(short, 12) + "-" + Digest(6, primary.ARN, target)
}

// ExistingSnapshot returns the snapshot that covers this upgrade already: this run's own, or that
// of an earlier run to the same target which this one resumes.
func ExistingSnapshot(snapshots []Snapshot, db database.Database, p Plan, executionID string, now time.Time) (Snapshot, bool) {
	primary := db.Primary()
	own := SnapshotName(primary.Ref, p.To, executionID)
	if i := slices.IndexFunc(snapshots, func(snapshot Snapshot) bool { return snapshot.Name == own }); i >= 0 {
		return snapshots[i], true
	}
	resumed := slices.DeleteFunc(slices.Clone(snapshots), func(snapshot Snapshot) bool {
		if !strings.HasPrefix(snapshot.Name, snapshotStem(primary.Ref, p.To)) || snapshot.Tags[EndedTag] != "" {
			return true
		}
		fresh := now.Sub(snapshot.Taken) < abandonedFor && snapshot.Version == primary.Version
		return snapshot.Status != "creating" && (snapshot.Status != database.Available || !Progressed(db, p, snapshot.Version) && !fresh)
	})
	if len(resumed) == 0 {
		return Snapshot{}, false
	}
	return slices.MaxFunc(resumed, func(a, b Snapshot) int { return a.Taken.Compare(b.Taken) }), true
}

// EarlierSnapshot returns the last snapshot that a run to the same target took, and did not give up on.
func EarlierSnapshot(snapshots []Snapshot, db database.Database, p Plan) (last Snapshot, ok bool) {
	for _, snapshot := range snapshots {
		if strings.HasPrefix(snapshot.Name, snapshotStem(db.Primary().Ref, p.To)) && snapshot.Tags[EndedTag] == "" &&
			snapshot.Status == database.Available && (!ok || snapshot.Taken.After(last.Taken)) {
			last, ok = snapshot, true
		}
	}
	return last, ok
}

// Progressed reports whether some member has moved along the route since a snapshot of a version was
// taken. A pending version is no progress: anyone may have queued it, long after the snapshot.
func Progressed(db database.Database, p Plan, since string) bool {
	return since != "" && slices.ContainsFunc(db.Members, func(m database.Member) bool {
		return version.Compare(m.Version, since) > 0 && (m.Version == p.From || onRoute(m.Version, p))
	})
}
