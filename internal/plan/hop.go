package plan

import (
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// A Plan is what will be done, in order. A run records its progress in the plan's steps.
type Plan struct {
	ID    string     `json:"id"`
	From  string     `json:"from"`
	To    string     `json:"to"`
	Hops  []Hop      `json:"hops"`
	Steps []api.Step `json:"steps"`
	// Owed lists the groups that an earlier run promised and did not get to attach.
	Owed []database.Attachment `json:"owed,omitempty"`
	// Substitutes are made with the carried groups: in production's plan, they are green's.
	Substitutes Substitutes `json:"substitutes,omitempty"`
	// CopyGroups has an entry for every parameter group that a rehearsal's copy would get from production.
	CopyGroups Substitutes `json:"copyGroups,omitempty"`
	// Trial marks the plan of a copy or green, none of whose groups is an owner's choice.
	Trial bool `json:"trial,omitempty"`
}

// A Hop is one version upgrade on the upgrade path. It takes every member to that version.
type Hop struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Major  bool   `json:"major"`
	Family string `json:"family"`
	// MajorVersion is RDS's name for the major of To, which option groups go by.
	MajorVersion string `json:"majorVersion"`
	// Groups says which groups each cluster and instance must have after the hop.
	Groups []database.Attachment `json:"groups,omitempty"`
}

// GroupsFor picks the groups to send with a call for a member. RDS takes one instance group for
// all of an Aurora cluster's instances, and that is the writer's.
func GroupsFor(m database.Member, attachments []database.Attachment) map[database.GroupKind]string {
	groups := map[database.GroupKind]string{}
	host, _ := m.LogHost()
	for _, a := range attachments {
		if kind := a.Group.Kind; a.Member == m.ARN && (groups[kind] == "" || a.Node == host.ID) {
			groups[kind] = a.Group.Name
		}
	}
	return groups
}

// FirstMajor returns the first major hop of the route, if it has one.
func (p Plan) FirstMajor() (Hop, bool) {
	i := slices.IndexFunc(p.Hops, func(h Hop) bool { return h.Major })
	if i < 0 {
		return Hop{}, false
	}
	return p.Hops[i], true
}
