package inplace

import (
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// A verb is the next thing to do about a member's groups.
type verb int

// The verbs.
const (
	settled verb = iota
	wait
	attachGroup
	rebootNode
	giveUp
)

// A repair is a verb with its object and its reason.
type repair struct {
	Verb   verb
	Node   database.Node
	Group  database.Group
	Reason string
}

// key names the repair in the state's record of what has been done.
func (r repair) key() string {
	if r.Verb == rebootNode {
		return "reboot " + r.Node.ARN
	}
	return fmt.Sprint(r.Group.Kind, " ", r.Node.ARN)
}

// nextRepair returns the one thing to do next so that a member's groups are in effect: first attach
// every group, and then reboot each instance that needs it, once.
func nextRepair(j *run.Job, m database.Member, now time.Time) repair {
	if n, unready := m.Unready(); unready && n.Stuck() {
		return repair{Verb: giveUp, Node: n, Reason: n.ID + " is " + n.Status}
	} else if unready {
		return repair{Verb: wait, Node: n, Reason: n.ID + " is " + n.Status}
	}
	owed := j.Owed(m)
	var behind []repair
	var attachedAt time.Time
	for _, a := range owed {
		attach := repair{Verb: attachGroup, Node: nodeOf(m, a), Group: a.Group, Reason: fmt.Sprintf("%s does not have %s", a.Node, a.Group.Name)}
		if !plan.Attached(m, a) {
			return once(j, attach, now)
		}
		if at := j.Acted[attach.key()]; at.After(attachedAt) {
			attachedAt = at
		}
		for _, n := range plan.OutOfSync(m, a) {
			behind = append(behind, repair{Verb: rebootNode, Node: n, Group: a.Group, Reason: fmt.Sprintf("%s is %s on %s", a.Group.Name, n.ParameterStatus, n.ID)})
		}
	}
	for _, r := range behind {
		switch r.Node.ParameterStatus {
		case "pending-reboot":
		case "failed-to-apply":
			return repair{Verb: giveUp, Node: r.Node, Reason: r.Reason}
		default:
			return repair{Verb: wait, Node: r.Node, Reason: r.Reason}
		}
	}
	if len(behind) == 0 && now.Sub(attachedAt) < run.StatusLag {
		return repair{Verb: wait, Node: m.Node, Reason: "RDS is applying the parameter groups of " + m.ID}
	} else if len(behind) == 0 {
		return repair{Verb: settled}
	}
	// The writer goes first, since its restart may restart the readers too.
	writer, _ := m.LogHost()
	reboot := behind[max(0, slices.IndexFunc(behind, func(r repair) bool { return r.Node.Ref == writer }))]
	if m.Kind == database.KindCluster && !version.IsAurora(m.Engine) {
		reboot.Node = m.Node
	}
	return once(j, reboot, now)
}

// once holds back a repair that has been made: RDS has a while to show it, and then it has failed.
func once(j *run.Job, r repair, now time.Time) repair {
	if at, made := j.Acted[r.key()]; made && now.Sub(at) < run.StartLag {
		r.Verb = wait
	} else if made {
		r.Verb = giveUp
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
