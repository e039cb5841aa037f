package version

import (
	"maps"
	"slices"
)

// A Catalogue is what one region says of an engine's versions, by RDS's own spelling.
type Catalogue map[string]Release

// A Release is one version in a catalogue.
type Release struct {
	Major     string
	Family    string
	Available bool
	Targets   map[string]Edge
}

func (r Release) leadsTo(target string) bool {
	_, ok := r.Targets[target]
	return ok
}

// An Edge is an upgrade that RDS offers from one release to another.
type Edge struct {
	Major bool
	// Lacks lists the features that RDS says the target does not support.
	Lacks []Feature
}

// A Feature is something that a database uses and a version may lack.
type Feature string

// The features that the catalogue reports on.
const (
	GlobalDatabases      Feature = "global databases"
	ParallelQuery        Feature = "parallel query"
	Babelfish            Feature = "Babelfish"
	Limitless            Feature = "Limitless Database"
	LocalWriteForwarding Feature = "local write forwarding"
	Integrations         Feature = "zero-ETL integrations"
	Provisioned          Feature = "the provisioned engine mode"
)

// Add records a release. RDS may list a version twice, so rows are merged.
func (c Catalogue) Add(name string, r Release) {
	known, ok := c[name]
	if !ok {
		known = Release{Major: r.Major, Family: r.Family, Targets: map[string]Edge{}}
	}
	known.Available = known.Available || r.Available
	for target, edge := range r.Targets {
		if old, seen := known.Targets[target]; !seen || len(edge.Lacks) < len(old.Lacks) {
			known.Targets[target] = edge
		}
	}
	c[name] = known
}

// Versions returns the catalogue's versions, oldest first.
func (c Catalogue) Versions() []string { return slices.SortedFunc(maps.Keys(c), Compare) }
