package soak

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator"
)

// A Truth is the simulator's own record at one moment. A case has one database, whose members and
// instances each have an identifier of their own.
type Truth struct {
	At        time.Time
	Databases []simulator.DatabaseState
	Upgrades  []simulator.Upgrade
	Snapshots []simulator.SnapshotState
	Groups    []simulator.GroupState

	// The fields above are production's. Trials, which are copies and greens, are kept apart, and old blue is in neither.
	Trials            []simulator.DatabaseState
	TrialUpgrades     []simulator.Upgrade
	CopySnapshots     []simulator.SnapshotState
	Deployments       []simulator.DeploymentState
	Deletions         []simulator.Deletion
	SwitchoversUndone int
	StrayWork         []simulator.StrayWork
}

func truthOf(rds *simulator.RDS, now time.Time) Truth {
	t := Truth{At: now, Groups: rds.Groups(), Deployments: rds.Deployments(), Deletions: rds.Deletions(), SwitchoversUndone: rds.SwitchoversUndone(), StrayWork: rds.StrayWork()}
	t.Trials, t.Databases = split(rds.Databases(), func(db simulator.DatabaseState) bool { return db.CreatedBy != "" && !db.Promoted })
	t.Databases = where(t.Databases, func(db simulator.DatabaseState) bool { return !strings.Contains(db.ID, "-old") })
	t.TrialUpgrades, t.Upgrades = split(rds.Upgrades(), func(u simulator.Upgrade) bool { return u.CopyOf != "" })
	t.CopySnapshots, t.Snapshots = split(rds.Snapshots(), func(s simulator.SnapshotState) bool { return isOfCopy(s.ID) })
	return t
}

func isOfCopy(name string) bool { return strings.Contains(name, "stepup-copy-") }

func split[T any](items []T, fits func(T) bool) (fitting, rest []T) {
	return where(items, fits), where(items, func(item T) bool { return !fits(item) })
}

func (t Truth) database(id string) (simulator.DatabaseState, bool) {
	i := slices.IndexFunc(t.Databases, func(db simulator.DatabaseState) bool { return db.ID == id })
	if i < 0 {
		return simulator.DatabaseState{}, false
	}
	return t.Databases[i], true
}

// nodes returns the clusters and instances, but for those that are named.
func (t Truth) nodes(except ...string) []simulator.DatabaseState {
	return where(t.Databases, func(db simulator.DatabaseState) bool {
		return db.Kind != simulator.KindGlobalCluster && !slices.Contains(except, db.ID)
	})
}

// group returns a custom group; for a default one, an empty one.
func (t Truth) group(kind simulator.Kind, region, name string) simulator.GroupState {
	for _, g := range t.Groups {
		if g.Kind == kind && g.Region == region && g.Name == name {
			return g
		}
	}
	return simulator.GroupState{}
}

// headless reports whether a database is a cluster without instances, and so without logs.
func (t Truth) headless(db simulator.DatabaseState) bool {
	return db.Kind == simulator.KindCluster && !slices.ContainsFunc(t.Databases, func(other simulator.DatabaseState) bool { return other.Parent == db.ID })
}

func (t Truth) atWork() bool { return slices.ContainsFunc(t.Upgrades, running) }

func running(u simulator.Upgrade) bool { return u.Outcome == simulator.Running }

func miscarried(u simulator.Upgrade) bool { return !running(u) && u.Outcome != simulator.Succeeded }

// The checkers order versions by themselves, so that a mistake in the product's order cannot pass both.
var digits = regexp.MustCompile(`\d+`)

func numbers(version string) []int {
	var all []int
	for _, run := range digits.FindAllString(version, -1) {
		n, _ := strconv.Atoi(run)
		all = append(all, n)
	}
	return all
}

func below(a, b string) bool { return a != b && slices.Compare(numbers(a), numbers(b)) < 0 }

func majorOf(engine, version string) string {
	parts := strings.Split(version, ".")
	if strings.Contains(engine, "postgres") || strings.HasPrefix(engine, "oracle") {
		return parts[0]
	}
	return strings.Join(parts[:min(2, len(parts))], ".")
}

// takesReplicasAlong reports whether RDS upgrades a source's replicas itself, on the way to a version.
func takesReplicasAlong(source simulator.DatabaseState, to string) bool {
	major := majorOf(source.Engine, source.Version) != majorOf(source.Engine, to)
	return strings.HasPrefix(source.Engine, "oracle") || strings.HasPrefix(source.Engine, "sqlserver") || source.Engine == "postgres" && major
}
