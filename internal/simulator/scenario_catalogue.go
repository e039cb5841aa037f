package simulator

import "time"

// A Catalogue amends what RDS offers. The built-in one is that of early 2026.
type Catalogue struct {
	Versions []Version `json:"versions,omitempty"`
	// Exclusive drops every built-in version of the engines in Versions, which
	// is the short way to replay an earlier year.
	Exclusive  bool                  `json:"exclusive,omitempty"`
	Lifecycles []Lifecycle           `json:"lifecycles,omitempty"`
	Parameters []ParameterDefinition `json:"parameters,omitempty"`
	Options    []OptionDefinition    `json:"options,omitempty"`
}

// The statuses of a Version.
const (
	Available  = "available"
	Deprecated = "deprecated"
	// Vanished versions still run and upgrade, but no call lists them.
	Vanished = "vanished"
)

// A Version adds an engine version, or amends a built-in one.
type Version struct {
	Engine  string `json:"engine"`
	Version string `json:"version"`
	// Major and Family are derived from the version by default.
	Major  string `json:"major,omitempty"`
	Family string `json:"family,omitempty"`
	// Status is available by default, even where the built-in entry is not.
	Status string `json:"status,omitempty"`
	// Targets replaces the upgrade edges, and AddTargets adds to them. A target
	// that the catalogue lacks is added as available.
	Targets    []string `json:"targets,omitzero"`
	AddTargets []string `json:"addTargets,omitempty"`
	// AbsentIn and DeprecatedIn name regions that differ from the rest.
	AbsentIn     []string `json:"absentIn,omitempty"`
	DeprecatedIn []string `json:"deprecatedIn,omitempty"`
	// Classes replaces the orderable instance classes.
	Classes []string  `json:"classes,omitzero"`
	Lacks   []Feature `json:"lacks,omitempty"`
	// Default makes it the version that a bare major stands for. Otherwise that
	// is the major's oldest available version.
	Default     bool `json:"default,omitempty"`
	ListedTwice bool `json:"listedTwice,omitempty"`
}

// A Feature is something that a cluster uses and a version may lack.
type Feature string

// The features that the catalogue has flags for.
const (
	FeatureGlobal          Feature = "global-databases"
	FeatureParallelQuery   Feature = "parallel-query"
	FeatureBabelfish       Feature = "babelfish"
	FeatureLimitless       Feature = "limitless"
	FeatureWriteForwarding Feature = "local-write-forwarding"
	FeatureIntegrations    Feature = "integrations"
	FeatureDataAPI         Feature = "data-api"
)

// A Lifecycle says when support for a major version ends. A major without one
// has standard support for three years from the start.
type Lifecycle struct {
	Engine      string    `json:"engine"`
	Major       string    `json:"major"`
	StandardEnd time.Time `json:"standardEnd"`
	ExtendedEnd time.Time `json:"extendedEnd,omitzero"`
}

// A ParameterDefinition adds, replaces or removes a parameter. One that a
// scenario's group sets and nothing defines is dynamic, in every family.
type ParameterDefinition struct {
	Name string `json:"name"`
	// Families defaults to all.
	Families []string `json:"families,omitempty"`
	Default  string   `json:"default,omitempty"`
	// DataType is string (the default), integer, float, boolean or list.
	DataType string `json:"dataType,omitempty"`
	// AllowedValues is in RDS's notation: "0,1" or "64-2147483647".
	AllowedValues string `json:"allowedValues,omitempty"`
	Static        bool   `json:"static,omitempty"`
	Unmodifiable  bool   `json:"unmodifiable,omitempty"`
	// ClusterOnly keeps it out of Aurora's instance groups.
	ClusterOnly bool `json:"clusterOnly,omitempty"`
	Removed     bool `json:"removed,omitempty"`
}

// An OptionDefinition adds, replaces or removes an option. One that a
// scenario's group holds and nothing defines is offered for every major.
type OptionDefinition struct {
	Name string `json:"name"`
	// Engine and Majors default to all.
	Engine    string   `json:"engine,omitempty"`
	Majors    []string `json:"majors,omitempty"`
	Permanent bool     `json:"permanent,omitempty"`
	// Settings maps each setting to its default.
	Settings map[string]string `json:"settings,omitempty"`
	Removed  bool              `json:"removed,omitempty"`
}
