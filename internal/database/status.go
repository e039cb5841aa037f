package database

import (
	"slices"
	"strings"
)

// The statuses that the workflow looks for by name.
const (
	Available = "available"
	Upgrading = "upgrading"
)

// Ready reports whether RDS takes changes to the node. Storage optimisation can last a day and stops nothing.
func (n Node) Ready() bool { return n.Status == Available || n.Status == "storage-optimization" }

// Stuck reports whether the node will not become ready without a person. RDS adds statuses as it
// likes, so only the hopeless ones are listed, and any other is taken to pass.
func (n Node) Stuck() bool {
	return strings.HasPrefix(n.Status, "incompatible-") ||
		strings.HasPrefix(n.Status, "inaccessible-") ||
		strings.HasSuffix(n.Status, "failed") ||
		slices.Contains([]string{
			"stopped", "stopping", "deleting", "delete-precheck", "storage-full", "restore-error", "insufficient-capacity",
		}, n.Status)
}

// Unready returns the first of the member's nodes that is not ready, a stuck one before a busy one.
func (m Member) Unready() (Node, bool) {
	nodes := m.Nodes()
	i := slices.IndexFunc(nodes, Node.Stuck)
	if i < 0 {
		i = slices.IndexFunc(nodes, func(n Node) bool { return !n.Ready() })
	}
	if i < 0 {
		return Node{}, false
	}
	return nodes[i], true
}

// Idle reports whether the member and all its instances are ready.
func (m Member) Idle() bool {
	_, unready := m.Unready()
	return !unready
}

// Broken reports whether the member or one of its instances is stuck.
func (m Member) Broken() bool { return slices.ContainsFunc(m.Nodes(), Node.Stuck) }

// Upgrading reports whether RDS shows an upgrade, of the engine or the operating system, on the member.
func (m Member) Upgrading() bool {
	return slices.ContainsFunc(m.Nodes(), func(n Node) bool { return n.Status == Upgrading })
}

// ReplicationEnded reports whether the member has stopped following its source and will not resume unaided.
func (m Member) ReplicationEnded() bool {
	return m.Replication == "terminated" || m.Replication == "error"
}

// Degraded reports whether the member is a green that DDL or a large object on blue has spoiled for good.
func (m Member) Degraded() bool {
	const degraded = "replication degraded"
	return strings.EqualFold(m.Replication, degraded) ||
		slices.ContainsFunc(m.Instances, func(i Instance) bool { return strings.EqualFold(i.Replication, degraded) })
}

// Initializing reports whether any of the member's storage is still loading from a snapshot.
func (m Member) Initializing() bool {
	return slices.ContainsFunc(m.Nodes(), func(n Node) bool { return n.Initializing })
}

// BusyWith names the first thing that keeps some of the database's members from taking a change, if anything does.
func (d Database) BusyWith(members []Member) (resource, what string, busy bool) {
	for _, m := range members {
		if n, unready := m.Unready(); unready && !n.Stuck() {
			return n.ID, n.ID + " is " + n.Status, true
		}
	}
	return d.ID, d.ID + " is " + d.Status, d.Busy()
}

// Standing says which version each member is on.
func (d Database) Standing() string {
	places := make([]string, len(d.Members))
	for i, m := range d.Members {
		places[i] = m.ID + " is on " + m.Lowest()
		if n, unready := m.Unready(); unready {
			places[i] += " (" + n.Status + ")"
		}
	}
	return strings.Join(places, ", ")
}
