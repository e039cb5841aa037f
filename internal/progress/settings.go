package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// statusLag is how long a group that was just attached may still be shown as in sync.
const statusLag = time.Minute

// A Verb is the next thing to do about a member's groups.
type Verb int

// The verbs.
const (
	Settled Verb = iota
	Wait
	Attach
	Reboot
	GiveUp
)

// A Repair is a verb with its object and its reason.
type Repair struct {
	Verb   Verb
	Node   database.Node
	Group  database.Group
	Reason string
}

// Key names the repair in the state's record of what has been done.
func (r Repair) Key() string {
	if r.Verb == Reboot {
		return "reboot " + r.Node.ARN
	}
	return fmt.Sprint(r.Group.Kind, " ", r.Node.ARN)
}

// Owed returns the hop's attachments for a member. A node on a group of the user's own, which came
// with an upgrade that someone else started, keeps it.
func Owed(s *run.State, m database.Member) []database.Attachment {
	var owed []database.Attachment
	for _, has := range m.Attachments() {
		for _, a := range s.Attachments() {
			replaceable := has.Group == a.Group || database.IsDefaultGroup(has.Group.Name) || strings.HasPrefix(has.Group.Name, plan.Prefix)
			if a.Member == m.ARN && a.Node == has.Node && a.Group.Kind == has.Group.Kind && replaceable {
				owed = append(owed, a)
			}
		}
	}
	return owed
}

// NextRepair returns the one thing to do next so that a member's groups are in effect: first attach
// every group, and then reboot each instance that needs it, once.
func NextRepair(s *run.State, m database.Member, now time.Time) Repair {
	if n, unready := m.Unready(); unready && n.Stuck() {
		return Repair{Verb: GiveUp, Node: n, Reason: n.ID + " is " + n.Status}
	} else if unready {
		return Repair{Verb: Wait, Node: n, Reason: n.ID + " is " + n.Status}
	}
	owed := Owed(s, m)
	var behind []Repair
	var attachedAt time.Time
	for _, a := range owed {
		attach := Repair{Verb: Attach, Node: nodeOf(m, a), Group: a.Group, Reason: fmt.Sprintf("%s does not have %s", a.Node, a.Group.Name)}
		if !plan.Attached(m, a) {
			return once(s, attach, now)
		}
		if at := s.Acted[attach.Key()]; at.After(attachedAt) {
			attachedAt = at
		}
		for _, n := range plan.OutOfSync(m, a) {
			behind = append(behind, Repair{Verb: Reboot, Node: n, Group: a.Group, Reason: fmt.Sprintf("%s is %s on %s", a.Group.Name, n.ParameterStatus, n.ID)})
		}
	}
	for _, r := range behind {
		switch r.Node.ParameterStatus {
		case "pending-reboot":
		case "failed-to-apply":
			return Repair{Verb: GiveUp, Node: r.Node, Reason: r.Reason}
		default:
			return Repair{Verb: Wait, Node: r.Node, Reason: r.Reason}
		}
	}
	if len(behind) == 0 && now.Sub(attachedAt) < statusLag {
		return Repair{Verb: Wait, Node: m.Node, Reason: "RDS is taking up the groups of " + m.ID}
	} else if len(behind) == 0 {
		return Repair{Verb: Settled}
	}
	// The writer goes first, since its restart may restart the readers too.
	writer, _ := m.LogHost()
	reboot := behind[max(0, slices.IndexFunc(behind, func(r Repair) bool { return r.Node.Ref == writer }))]
	if m.Kind == database.KindCluster && !version.IsAurora(m.Engine) {
		reboot.Node = m.Node
	}
	return once(s, reboot, now)
}

// once holds back a repair that has been made: RDS has a while to show it, and then it has failed.
func once(s *run.State, r Repair, now time.Time) Repair {
	if at, made := s.Acted[r.Key()]; made && now.Sub(at) < startLag {
		r.Verb = Wait
	} else if made {
		r.Verb = GiveUp
	}
	return r
}

func nodeOf(m database.Member, a database.Attachment) database.Node {
	for _, i := range m.Instances {
		if a.Group.Kind == database.InstanceParameters && i.ID == a.Node {
			return i.Node
		}
	}
	return m.Node
}
