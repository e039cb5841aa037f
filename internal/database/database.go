// Package database describes an RDS or Aurora database as read at one moment: its members, their
// versions and statuses, and their groups.
package database

import (
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/version"
)

// A Kind is a type of RDS resource.
type Kind string

// The kinds.
const (
	KindGlobal   Kind = "global"
	KindCluster  Kind = "cluster"
	KindInstance Kind = "instance"
)

// A Ref names a global database, a cluster or an instance. A global database's Region is its primary's.
type Ref struct {
	Kind   Kind   `json:"kind"`
	ID     string `json:"id"`
	Region string `json:"region"`
	ARN    string `json:"arn"`
}

// A Role is a member's place in its database.
type Role string

// The roles.
const (
	Primary   Role = "primary"
	Secondary Role = "secondary" // of a global database
	Replica   Role = "replica"
)

// A Database is everything that is upgraded together, as read at one moment.
type Database struct {
	Ref
	Engine string `json:"engine"`
	// Status and Switching are those of a global database itself.
	Status    string `json:"status,omitempty"`
	Switching bool   `json:"switching,omitempty"`
	// Members lists the primary first, and a source before its replicas.
	Members []Member `json:"members"`
	// Outsiders are replicas of another engine or account, which are upgraded on their own.
	Outsiders []string `json:"outsiders,omitempty"`
	// Greens names the replicas that belong to a blue/green deployment of stepup's.
	Greens []string `json:"greens,omitempty"`
	// Tags are those of a global database itself. They are read, never stored.
	Tags map[string]string `json:"-"`
}

// A Node is what clusters and instances have in common.
type Node struct {
	Ref
	// ResourceID stays the same through a rename, and is another after a switchover.
	ResourceID     string `json:"resourceId,omitempty"`
	Version        string `json:"version"`
	Status         string `json:"status"`
	PendingVersion string `json:"pendingVersion,omitempty"`
	// Queued names the other changes that wait for the maintenance window.
	Queued []string `json:"queued,omitempty"`
	// ParameterGroup is the cluster parameter group of a cluster.
	ParameterGroup string `json:"parameterGroup,omitempty"`
	// ParameterStatus says whether the group's values are in effect: in-sync, pending-reboot and so on.
	ParameterStatus string `json:"parameterStatus,omitempty"`
	OptionGroup     string `json:"optionGroup,omitempty"`
	Class           string `json:"class,omitempty"`
	// Initializing is set while the storage is still loading from a snapshot, and is slow. It is read, never stored.
	Initializing bool `json:"-"`
	// Tags are read, never stored.
	Tags map[string]string `json:"-"`
}

// Aurora Auto Scaling begins its readers' names with AutoScalingPrefix, and gives them only AutoScalingTag.
const (
	AutoScalingPrefix = "application-autoscaling-"
	AutoScalingTag    = "application-autoscaling:resourceId"
)

// AutoScaled reports whether Aurora Auto Scaling has added the node to its cluster.
func (n Node) AutoScaled() bool {
	return n.Kind == KindInstance && strings.HasPrefix(n.ID, AutoScalingPrefix) && strings.HasPrefix(n.Tags[AutoScalingTag], "cluster:")
}

// A Member is a cluster, or an instance outside any cluster: the unit that has an engine version.
type Member struct {
	Node
	Engine string `json:"engine"`
	Role   Role   `json:"role"`
	Host   string `json:"host,omitempty"`
	Port   int    `json:"port,omitempty"`
	// Source is the ARN of the member that this one replicates.
	Source string `json:"source,omitempty"`
	// Replication is RDS's word for the state of that replication, if it gives one.
	Replication string     `json:"replication,omitempty"`
	Instances   []Instance `json:"instances,omitempty"`
	Traits      Traits     `json:"-"`
}

// An Instance belongs to a cluster.
type Instance struct {
	Node
	Writer bool `json:"writer,omitempty"`
	// Replication is as a member's. It is read, never stored.
	Replication string `json:"-"`
	// ClusterParameterStatus says whether the cluster's group is in effect on this instance.
	ClusterParameterStatus string `json:"clusterParameterStatus,omitempty"`
	Traits                 Traits `json:"-"`
}

// Traits are what planning needs to know of a member besides its state. They are read, never stored.
type Traits struct {
	EngineMode string
	// PartOf is the larger whole that RDS says this belongs to, if any.
	PartOf *Ref
	// Replicas are the direct replicas that RDS lists.
	Replicas                 []Ref
	Features                 []version.Feature
	MultiAZ                  bool
	ManagedPassword          bool
	DeletionProtection       bool
	BackupDays               int
	StorageGiB               int
	MinCapacity, MaxCapacity float64
	// ClusterClass is the instance class of a Multi-AZ DB cluster.
	ClusterClass   string
	Window         string
	SubnetGroup    string
	SecurityGroups []string

	// Only a restore needs the rest.
	StorageType                                           string
	IOPS, Throughput, MaxStorageGiB                       int
	Public, IAMAuthentication, CopyTags, AutoMinorUpgrade bool
	LogExports                                            []string
	PromotionTier                                         *int32
}

// Primary returns the member that takes writes.
func (d Database) Primary() Member { return d.Members[0] }

// Member finds a member by its ARN.
func (d Database) Member(arn string) (Member, bool) {
	i := slices.IndexFunc(d.Members, func(m Member) bool { return m.ARN == arn })
	if i < 0 {
		return Member{}, false
	}
	return d.Members[i], true
}

// Update replaces a member with a later reading of it.
func (d *Database) Update(m Member) {
	if i := slices.IndexFunc(d.Members, func(old Member) bool { return old.ARN == m.ARN }); i >= 0 {
		d.Members[i] = m
	}
}

// Attachments returns the groups that every cluster and instance has now.
func (d Database) Attachments() []Attachment {
	var all []Attachment
	for _, m := range d.Members {
		all = append(all, m.Attachments()...)
	}
	return all
}

// Nodes returns every cluster and instance.
func (d Database) Nodes() []Node {
	var nodes []Node
	for _, m := range d.Members {
		nodes = append(nodes, m.Nodes()...)
	}
	return nodes
}

// Node finds a cluster or an instance by its ARN.
func (d Database) Node(arn string) (Node, bool) {
	for _, n := range d.Nodes() {
		if n.ARN == arn {
			return n, true
		}
	}
	return Node{}, false
}

// Regions returns each region that has a member, the primary's first.
func (d Database) Regions() []string {
	var regions []string
	for _, m := range d.Members {
		if !slices.Contains(regions, m.Region) {
			regions = append(regions, m.Region)
		}
	}
	return regions
}

// Lowest returns the lowest version on any cluster or instance.
func (d Database) Lowest() string {
	versions := make([]string, len(d.Members))
	for i, m := range d.Members {
		versions[i] = m.Lowest()
	}
	return slices.MinFunc(versions, version.Compare)
}

// Busy reports whether a global database itself is at work, whatever its members say.
func (d Database) Busy() bool {
	return d.Switching || d.Kind == KindGlobal && d.Status != "" && d.Status != Available
}

// Nodes returns the member and its instances.
func (m Member) Nodes() []Node {
	nodes := []Node{m.Node}
	for _, i := range m.Instances {
		nodes = append(nodes, i.Node)
	}
	return nodes
}

// Lowest returns the lowest version on the member or its instances, which finish after their cluster.
func (m Member) Lowest() string {
	return slices.MinFunc(m.Nodes(), func(a, b Node) int { return version.Compare(a.Version, b.Version) }).Version
}

// At reports whether the member and all its instances have reached the version.
func (m Member) At(v string) bool { return version.Compare(m.Lowest(), v) >= 0 }

// Awaits reports whether RDS holds the version as a pending change for the member.
func (m Member) Awaits(v string) bool {
	return slices.ContainsFunc(m.Nodes(), func(n Node) bool { return n.PendingVersion == v })
}

// LogHost returns the instance that holds the member's upgrade logs.
func (m Member) LogHost() (Ref, bool) {
	if m.Kind == KindInstance {
		return m.Ref, true
	}
	if len(m.Instances) == 0 {
		return Ref{}, false
	}
	writer := max(0, slices.IndexFunc(m.Instances, func(i Instance) bool { return i.Writer }))
	return m.Instances[writer].Ref, true
}

// Parameters returns the parameter group that a cluster or an instance has.
func (n Node) Parameters() Group {
	if n.Kind == KindCluster {
		return Group{ClusterParameters, n.Region, n.ParameterGroup}
	}
	return Group{InstanceParameters, n.Region, n.ParameterGroup}
}

// Attachments returns the groups that the member and its instances have now. The instances of an
// Aurora cluster have a parameter group of their own, and no option group to choose.
func (m Member) Attachments() []Attachment {
	var all []Attachment
	add := func(node Node, kind GroupKind, name string) {
		if name != "" {
			all = append(all, Attachment{Member: m.ARN, Node: node.ID, Group: Group{kind, m.Region, name}})
		}
	}
	if m.Kind == KindInstance {
		add(m.Node, InstanceParameters, m.ParameterGroup)
		add(m.Node, Options, m.OptionGroup)
		return all
	}
	add(m.Node, ClusterParameters, m.ParameterGroup)
	for _, i := range m.Instances {
		if version.IsAurora(m.Engine) {
			add(i.Node, InstanceParameters, i.ParameterGroup)
		}
	}
	return all
}
