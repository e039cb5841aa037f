package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/upgrade"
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
func SnapshotName(primary upgrade.Ref, target string, run upgrade.Execution) string {
	return snapshotStem(primary, target) + digest(6, run.ID)
}

// snapshotStem keeps the whole name within the 63 characters of a cluster snapshot's.
func snapshotStem(primary upgrade.Ref, target string) string {
	_, short, found := strings.Cut(target, "mysql_aurora.")
	if !found {
		short = target
	}
	return Prefix + slug(primary.ID, 23) + "-before-" + slug(short, 12) + "-" + digest(6, primary.ARN, target)
}

// ExistingSnapshot returns the snapshot that covers this upgrade already: this run's own, or that
// of an earlier run to the same target which this one resumes.
func ExistingSnapshot(snapshots []Snapshot, s *upgrade.State, now time.Time) (Snapshot, bool) {
	primary := s.Database.Primary()
	own := SnapshotName(primary.Ref, s.Plan.To, s.Execution)
	if i := slices.IndexFunc(snapshots, func(snapshot Snapshot) bool { return snapshot.Name == own }); i >= 0 {
		return snapshots[i], true
	}
	resumed := slices.DeleteFunc(slices.Clone(snapshots), func(snapshot Snapshot) bool {
		if !strings.HasPrefix(snapshot.Name, snapshotStem(primary.Ref, s.Plan.To)) || snapshot.Tags[EndedTag] != "" {
			return true
		}
		fresh := now.Sub(snapshot.Taken) < abandonedFor && snapshot.Version == primary.Version
		return snapshot.Status != "creating" && (snapshot.Status != upgrade.Available || !Progressed(s, snapshot.Version) && !fresh)
	})
	if len(resumed) == 0 {
		return Snapshot{}, false
	}
	return slices.MaxFunc(resumed, func(a, b Snapshot) int { return a.Taken.Compare(b.Taken) }), true
}

// Progressed reports whether some member has moved along the route since a snapshot of a version was
// taken. A pending version is no progress: anyone may have queued it, long after the snapshot.
func Progressed(s *upgrade.State, since string) bool {
	return since != "" && slices.ContainsFunc(s.Database.Members, func(m upgrade.Member) bool {
		return version.Compare(m.Version, since) > 0 && (m.Version == s.Plan.From || onRoute(m.Version, s.Plan))
	})
}
