package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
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

func fingerprint(f Facts, p Plan) id {
	db := f.Database
	marks := []string{mark(db.Engine, p.From)}
	for _, hop := range p.Hops {
		marks = append(marks, mark(db.Engine, hop.To))
	}
	var groups, queue []string
	for _, m := range db.Members {
		for _, a := range m.Attachments() {
			if !database.IsDefaultGroup(a.Group.Name) {
				groups = append(groups, fmt.Sprintf("{%s %s {%s %s %s}  } %s", a.Member, a.Node, a.Group.Kind, a.Group.Region, a.Group.Name, f.Settings[a.Group].canonical()))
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
	return id{Shape(db), strings.Join(marks, ""), Digest(partLength, groups...), Digest(partLength, queue...)}
}

// mark fingerprints a version; its first half stands for the major.
func mark(engine, v string) string {
	return Digest(partLength/2, version.Major(engine, v)) + Digest(partLength/2, v)
}

// Shape fingerprints the topology: the members, their roles and sources, and their instances.
// Readers that Aurora's auto scaling adds and removes are no part of it.
func Shape(db database.Database) string {
	var lines []string
	for _, m := range db.Members {
		lines = append(lines, fmt.Sprint(m.ARN, " ", m.Role, " ", m.Source))
		for _, i := range m.Instances {
			if !strings.HasPrefix(i.ID, database.AutoScalingPrefix) {
				lines = append(lines, i.ARN)
			}
		}
	}
	slices.Sort(lines)
	return Digest(partLength, lines...)
}

func (d *Draft) checkPlanID() {
	if d.Request.PlanID == "" {
		return
	}
	was, now := parseID(d.Request.PlanID), parseID(d.ID)
	// A major replaces the groups, so once one has been crossed they cannot be compared.
	crossed := slices.ContainsFunc(d.Database.Members, func(m database.Member) bool {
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
		d.Findings.Add(api.Block(api.PlanMoved, d.Database.ID,
			"The plan has changed since its id was issued. What differs: "+strings.Join(moved, ", ")+".",
			"Plan again, review it, and pass the new planId.", moved...))
	}
}

// canonical spells settings as plan IDs and the names of carried groups have always hashed them. A
// field that is added to Setting must not change it.
func (settings Settings) canonical() string {
	each := make([]string, len(settings))
	for i, s := range settings {
		each[i] = fmt.Sprintf("{%s %s %s %d [%s] %s}", s.Name, s.Value, s.Version, s.Port, strings.Join(s.SecurityGroups, " "), s.Nested.canonical())
	}
	return "[" + strings.Join(each, " ") + "]"
}
