// Package plan decides what an upgrade will do and what stands in its way. It is pure: facts in,
// a plan and findings out.
package plan

import (
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// Facts are everything read from AWS for one plan. A key that is absent from a map could not be
// read; whoever gathered the facts reports that, and the check that needs it says nothing.
type Facts struct {
	Now      time.Time
	Request  api.Request
	Database database.Database

	// Catalogues holds each region's versions of the engine.
	Catalogues map[string]version.Catalogue
	// Settings holds the user's own values in each custom group in use.
	Settings map[database.Group]Settings
	// CarriedGroups holds the groups that earlier runs created for this database.
	CarriedGroups []CarriedGroup
	Maintenance   []Maintenance
	Integrations  []string
	// Deployments are the blue/green deployments around the database. It is nil if they have not been read.
	Deployments []database.Deployment

	// The rest depends on the route.

	// Classes holds the instance classes that can be ordered.
	Classes map[Place][]string
	// Rules holds what each family of groups accepts.
	Rules map[Family]FamilyRules
	// Families holds the family of each group that the request names; "" if there is no such group.
	Families map[database.Group]string
	// Quotas holds each region's quotas by RDS's names for them.
	Quotas map[string]map[string]Quota
	// MayHaveCopy is set if a quota is tight, and a rehearsal's copy of the database may be taking up some of it.
	MayHaveCopy bool
	// FreeGiB holds each instance's free storage, by ARN.
	FreeGiB map[string]float64
	// SupportEnds is when standard support for the target's major ends.
	SupportEnds time.Time
}

// A Place is a version in a region.
type Place struct{ Region, Version string }

// A Family is a parameter group family, such as postgres16. For option groups its Name is the major version.
type Family struct {
	Kind         database.GroupKind
	Region, Name string
}

// Settings are the parameters that the user has set in a group, or its options, in order of name.
type Settings []Setting

// A Setting is a parameter with its value, or an option with its configuration.
type Setting struct {
	Name  string
	Value string
	// Dynamic marks a parameter that takes effect without a reboot.
	Dynamic bool

	// Only options have the rest.
	Version        string
	Port           int32
	SecurityGroups []string
	Nested         Settings
}

// FamilyRules are what a family accepts, by the name of the parameter or option.
type FamilyRules map[string]Rule

// A Rule is RDS's description of one parameter or option.
type Rule struct {
	Default    string
	Allowed    string
	Modifiable bool
	Dynamic    bool
	// Versions and Nested describe an option's releases and its own settings.
	Versions []string
	Nested   FamilyRules
}

// A CarriedGroup is a group that stepup created, with its tags.
type CarriedGroup struct {
	Group  database.Group
	ARN    string
	Family string
	Tags   map[string]string
}

// Maintenance is an action that RDS has scheduled or offers for a cluster or an instance.
type Maintenance struct {
	Resource, Action, Description string
	Due                           time.Time
}

// A Quota is a limit of the account in one region.
type Quota struct{ Used, Max int64 }

// Value returns what the user has set a parameter to in any group of the member.
func (f Facts) Value(m database.Member, name string) (value string, in database.Group, ok bool) {
	for _, a := range m.Attachments() {
		for _, s := range f.Settings[a.Group] {
			if s.Name == name {
				return s.Value, a.Group, true
			}
		}
	}
	return "", database.Group{}, false
}

// release returns what the member's region says of a version.
func (f Facts) release(m database.Member, v string) version.Release { return f.Catalogues[m.Region][v] }
