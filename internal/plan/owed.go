package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// A major can replace a node's groups, and the run that would put them back can die first. So each
// attachment is noted beforehand in a tag on a group that stepup created:
//
//	stepup:owed:parameter-group:orders-1 = 2026-03-22T02:00:00Z GROUP
//
// The newest note for a node counts, and a note with no group says that the debt is paid.

// Owing returns the tag that notes an attachment as owed.
func Owing(a database.Attachment, now time.Time) (key, value string) {
	key, value = Paid(a, now)
	return key, value + " " + a.Group.Name
}

// Paid returns the tag that notes an attachment as made.
func Paid(a database.Attachment, now time.Time) (key, value string) {
	return "stepup:owed:" + string(a.Group.Kind) + ":" + a.Node, now.UTC().Format(time.RFC3339)
}

// NotedOn returns the hop's attachments that a carried group's tags remember: its own, and, on the
// first such group of a region, those of ready and default groups, which are not ours to tag.
func NotedOn(hop Hop, group database.Group) []*database.Attachment {
	first := slices.IndexFunc(hop.Groups, func(a database.Attachment) bool { return a.Source != "" && a.Group.Region == group.Region })
	var noted []*database.Attachment
	for i, a := range hop.Groups {
		if a.Group == group || a.Source == "" && a.Group.Region == group.Region && hop.Groups[first].Group == group {
			noted = append(noted, &hop.Groups[i])
		}
	}
	return noted
}

// Owed returns the attachments that earlier runs promised for the members' present major, and that
// are not in effect. A node that its owner has since given a group of their own is owed nothing.
func Owed(f Facts) []database.Attachment {
	var owed []database.Attachment
	for _, m := range f.Database.Members {
		for _, present := range m.Attachments() {
			debt, ok := promised(f, m, present)
			// Only a note shows that no run has replaced a regenerated group yet.
			replaceable := Replaceable(present.Group) || debt.NotedOn != "" && Regenerated(m, present.Group)
			if f.paused(present.Group) {
				present.Paused = true
				owed = append(owed, present)
			} else if ok && (debt.Group == present.Group && !InEffect(m, debt) || debt.Group != present.Group && replaceable) {
				owed = append(owed, debt)
			}
		}
	}
	return owed
}

func promised(f Facts, m database.Member, present database.Attachment) (database.Attachment, bool) {
	release := f.release(m, m.Version)
	key, _ := Paid(present, time.Time{})
	debt, newest := present, ""
	for _, carried := range f.CarriedGroups {
		note := carried.Tags[key]
		if carried.Group.Region == m.Region && carried.Family == FamilyOf(carried.Group.Kind, release) && note > newest {
			newest, debt.NotedOn = note, carried.ARN
		}
	}
	if newest != "" {
		_, name, unpaid := strings.Cut(newest, " ")
		debt.Group.Name = name
		return debt, unpaid
	}
	// With ready groups there may be nothing of stepup's to tag, but the request itself remembers.
	debt.Group.Name = Named(f.Request, present.Group.Kind)
	resetByMajor := f.Database.Kind == database.KindGlobal || m.Role == database.Replica && version.IsPostgres(f.Database.Engine)
	family := f.Families[debt.Group]
	return debt, resetByMajor && family != "" && family == FamilyOf(debt.Group.Kind, release)
}

// Attached reports whether the member has the attachment's group.
func Attached(m database.Member, a database.Attachment) bool {
	return slices.ContainsFunc(m.Attachments(), func(has database.Attachment) bool { return sameSlot(has, a) && has.Group == a.Group })
}

// InEffect reports whether the group is attached and its values apply.
func InEffect(m database.Member, a database.Attachment) bool {
	return Attached(m, a) && len(OutOfSync(m, a)) == 0
}

// OutOfSync returns the instances on which an attached group's values do not apply yet, with the
// group's status as their ParameterStatus.
func OutOfSync(m database.Member, a database.Attachment) []database.Node {
	var nodes []database.Node
	switch a.Group.Kind {
	case database.ClusterParameters:
		for _, i := range m.Instances {
			i.ParameterStatus = i.ClusterParameterStatus
			nodes = append(nodes, i.Node)
		}
	case database.InstanceParameters:
		nodes = slices.DeleteFunc(m.Nodes(), func(n database.Node) bool { return n.Kind != database.KindInstance || n.ID != a.Node })
	case database.Options:
	}
	return slices.DeleteFunc(nodes, func(n database.Node) bool { return n.ParameterStatus == "" || n.ParameterStatus == "in-sync" })
}

// Regenerated reports whether a major gives a member such a group of RDS's making, under a name
// that need not be a default group's.
func Regenerated(m database.Member, g database.Group) bool {
	return m.Engine == "postgres" && m.Role == database.Replica && g.Kind == database.InstanceParameters
}

// Replaceable reports whether a group is RDS's or stepup's, and so not a choice that its owner has made.
func Replaceable(g database.Group) bool {
	return database.IsDefaultGroup(g.Name) || strings.HasPrefix(g.Name, Prefix)
}
