package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/upgrade"
	"github.com/stepup-rds/stepup/internal/version"
)

const partLength = 8

// An id is a plan's fingerprint, one part for each thing that can move. The route has a mark for
// every version on it, so that what is left of a route can be told from another route.
type id struct{ topology, route, groups, queue string }

func (i id) String() string {
	return fmt.Sprintf("t%s-r%s-g%s-q%s", i.topology, i.route, i.groups, i.queue)
}

// parseID takes apart an id whose shape the request has already been checked for.
func parseID(s string) id {
	parts := strings.Split(s, "-")
	return id{parts[0][1:], parts[1][1:], parts[2][1:], parts[3][1:]}
}

func fingerprint(f Facts, p upgrade.Plan) id {
	db := f.Database
	marks := []string{mark(db.Engine, p.From)}
	for _, hop := range p.Hops {
		marks = append(marks, mark(db.Engine, hop.To))
	}
	var groups, queue []string
	for _, m := range db.Members {
		for _, a := range m.Attachments() {
			if !upgrade.IsDefaultGroup(a.Group.Name) {
				groups = append(groups, fmt.Sprint(a, f.Settings[a.Group]))
			}
		}
		for _, n := range m.Nodes() {
			for _, change := range othersChanges(n, p) {
				queue = append(queue, n.ARN+" "+change)
			}
		}
	}
	slices.Sort(groups)
	slices.Sort(queue)
	return id{Shape(db), strings.Join(marks, ""), digest(partLength, groups...), digest(partLength, queue...)}
}

// mark fingerprints a version; its first half stands for the major.
func mark(engine, v string) string {
	return digest(partLength/2, version.Major(engine, v)) + digest(partLength/2, v)
}

// Shape fingerprints the topology: the members, their roles and sources, and their instances.
// Readers that Aurora's auto scaling adds and removes are no part of it.
func Shape(db upgrade.Database) string {
	var lines []string
	for _, m := range db.Members {
		lines = append(lines, fmt.Sprint(m.ARN, " ", m.Role, " ", m.Source))
		for _, i := range m.Instances {
			if !strings.HasPrefix(i.ID, "application-autoscaling-") {
				lines = append(lines, i.ARN)
			}
		}
	}
	slices.Sort(lines)
	return digest(partLength, lines...)
}

func (d *draft) checkPlanID() {
	if d.Request.PlanID == "" {
		return
	}
	was, now := parseID(d.Request.PlanID), parseID(d.ID)
	// A major replaces the groups, so once one has been crossed they cannot be compared.
	crossed := slices.ContainsFunc(d.Database.Members, func(m upgrade.Member) bool {
		return mark(d.Database.Engine, m.Version)[:partLength/2] != was.route[:partLength/2]
	})
	var moved []string
	for _, part := range []struct {
		name string
		same bool
	}{
		{"topology", was.topology == now.topology},
		{"route", strings.HasSuffix(was.route, now.route)},
		{"groups", was.groups == now.groups || crossed || len(d.Owed) > 0},
		{"queued changes", was.queue == now.queue},
	} {
		if !part.same {
			moved = append(moved, part.name)
		}
	}
	if len(moved) > 0 {
		d.findings.Add(upgrade.Block(upgrade.PlanMoved, d.Database.ID,
			"The plan has moved since its id was issued. What differs: "+strings.Join(moved, ", ")+".",
			"Plan again, review it, and pass the new planId.", moved...))
	}
}
