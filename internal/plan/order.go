package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// upgradeSteps returns one hop's upgrades in the order in which they happen: secondaries from the
// leaves inward, the primary, and then whatever RDS takes along with it.
func upgradeSteps(f Facts, hops []Hop, number int) []api.Step {
	db, hop := f.Database, hops[number-1]
	var first, rest []api.Step
	for _, m := range db.Members {
		lost := slices.ContainsFunc(hops[:number-1], func(earlier Hop) bool { return EndedBy(db, m, earlier) })
		if m.At(hop.To) || Stranded(db, m) || lost {
			continue
		}
		from := version.Max(hop.From, m.Lowest())
		step := api.Step{
			Hop: number, Action: api.UpgradeMember, Member: m.Ref, Outage: true, Status: api.StepPlanned,
			From: from, To: hop.To, Major: hop.Major && (from == hop.From || !version.SameMajor(db.Engine, from, hop.To)),
			Call: call(f, m, hop), Expendable: EndedBy(db, m, hop),
		}
		step.First = m.Role != database.Primary && step.Call != ""
		step.Summary = describe(m, step)
		if step.First {
			first = append(first, step)
		} else {
			rest = append(rest, step)
		}
	}
	// RDS may refuse a secondary without instances, and had better do so before its siblings have changed.
	instances := func(step api.Step) int {
		m, _ := db.Member(step.Member.ARN)
		return min(len(m.Instances), 1)
	}
	slices.SortStableFunc(first, func(a, b api.Step) int {
		return cmp.Or(Depth(db, b.Member.ARN)-Depth(db, a.Member.ARN), instances(a)-instances(b))
	})
	return append(first, rest...)
}

// call returns the operation that upgrades the member, or none if RDS takes it along with the primary.
func call(f Facts, m database.Member, hop Hop) api.Call {
	db := f.Database
	// The global call would be a downgrade for a member that is past the target, so the others then go singly.
	overtaken := slices.ContainsFunc(db.Members, func(m database.Member) bool { return version.Compare(m.Version, hop.To) > 0 })
	asOne := db.Kind == database.KindGlobal && (hop.Major || managed(f) && !overtaken)
	switch {
	case asOne && m.Role == database.Primary:
		return api.ModifyGlobalCluster
	case asOne && m.Role == database.Secondary,
		m.Role == database.Replica && db.Engine == "postgres" && hop.Major,
		m.Role == database.Replica && replicasFollowSource(db.Engine):
		return ""
	case m.Kind == database.KindCluster:
		return api.ModifyDBCluster
	default:
		return api.ModifyDBInstance
	}
}

func managed(f Facts) bool {
	return f.Request.Strategy == api.Managed && version.IsPostgres(f.Database.Engine)
}

func replicasFollowSource(engine string) bool {
	return strings.HasPrefix(engine, "oracle") || strings.HasPrefix(engine, "sqlserver") || strings.HasPrefix(engine, "db2")
}

// EndedBy reports whether the hop is known to end the replica: a major ends the replicas of a
// Multi-AZ DB cluster, and a PostgreSQL major takes along only those in its own region.
func EndedBy(db database.Database, m database.Member, hop Hop) bool {
	source, ok := db.Member(m.Source)
	if !ok || m.Role != database.Replica || !hop.Major || version.IsAurora(db.Engine) {
		return false
	}
	return source.Kind == database.KindCluster || db.Engine == "postgres" && m.Region != source.Region || EndedBy(db, source, hop)
}

// Stranded reports whether an earlier major left the replica behind for good.
func Stranded(db database.Database, m database.Member) bool {
	source, ok := db.Member(m.Source)
	if !ok || m.Role != database.Replica || m.At(source.Version) || version.SameMajor(db.Engine, m.Version, source.Version) {
		return false
	}
	atWork := m.Upgrading() || m.PendingVersion != "" || source.Upgrading()
	return m.ReplicationEnded() || m.Broken() || db.Engine == "postgres" && !atWork
}

// Depth counts the sources between a member and the primary.
func Depth(db database.Database, arn string) int {
	m, ok := db.Member(arn)
	if !ok || m.Source == "" {
		return 0
	}
	return 1 + Depth(db, m.Source)
}

func describe(m database.Member, step api.Step) string {
	switch step.Call {
	case api.ModifyGlobalCluster:
		return fmt.Sprintf("Upgrade %s to %s, and every region with it", m.ID, step.To)
	case "":
		return fmt.Sprintf("RDS also upgrades %s %s to %s", m.Role, m.ID, step.To)
	case api.ModifyDBCluster, api.ModifyDBInstance:
	}
	return fmt.Sprintf("Upgrade %s %s to %s", m.Role, m.ID, step.To)
}
