package database

import "strings"

// A GroupKind tells cluster parameter groups, DB parameter groups and option groups apart.
type GroupKind string

// The kinds of group.
const (
	ClusterParameters  GroupKind = "cluster-parameter-group"
	InstanceParameters GroupKind = "parameter-group"
	Options            GroupKind = "option-group"
)

// A Group names a parameter or option group.
type Group struct {
	Kind   GroupKind `json:"kind"`
	Region string    `json:"region"`
	Name   string    `json:"name"`
}

// An Attachment puts a group on a cluster or an instance.
type Attachment struct {
	// Member is the ARN of the member that Node is, or belongs to.
	Member string `json:"member"`
	Node   string `json:"node"`
	Group  Group  `json:"group"`
	// Source is the group whose settings are carried into Group. It is empty for a ready group.
	Source string `json:"source,omitempty"`
	// NotedOn is the ARN of the group, created by stepup, whose tags remember this attachment for a later run.
	NotedOn string `json:"ledger,omitempty"`
	// Paused marks a green's group that serves production with its scheduled jobs still off.
	Paused bool `json:"paused,omitempty"`
}

// IsDefaultGroup reports whether RDS owns the parameter or option group.
func IsDefaultGroup(name string) bool {
	return name == "" || strings.HasPrefix(name, "default.") || strings.HasPrefix(name, "default:")
}
