package simulator

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A group is a parameter, cluster parameter or option group.
type group struct {
	kind                      Kind
	name, region, description string
	family, engine, major     string
	// parameters holds only what the user set.
	parameters map[string]string
	options    []Option
	tags       map[string]string
	usableAt   time.Time
}

func (g *group) custom() bool {
	return !strings.HasPrefix(g.name, "default.") && !strings.HasPrefix(g.name, "default:")
}

func (g *group) arn() string {
	switch g.kind {
	case KindOptionGroup:
		return arn(g.region, "og", g.name)
	case KindClusterParameterGroup:
		return arn(g.region, "cluster-pg", g.name)
	default:
		return arn(g.region, "pg", g.name)
	}
}

func parameterKind(of Kind) Kind {
	return pick(of == KindCluster, KindClusterParameterGroup, KindParameterGroup)
}

func defaultGroupName(kind Kind, v *engineVersion) string {
	if kind == KindOptionGroup {
		return "default:" + v.Engine + "-" + strings.ReplaceAll(v.Major, ".", "-")
	}
	return "default." + v.Family
}

func (r *RDS) groupsIn(kind Kind, region string) []*group {
	return where(r.groups, func(g *group) bool { return g.kind == kind && g.region == region })
}

func (r *RDS) existingGroup(kind Kind, region, name string) *group {
	return first(r.groupsIn(kind, region), func(g *group) bool { return strings.EqualFold(g.name, name) })
}

// findGroup also finds the default groups, which come into being when named.
func (r *RDS) findGroup(kind Kind, region, name string) *group {
	if g := r.existingGroup(kind, region, name); g != nil || !strings.HasPrefix(name, "default") {
		return g
	}
	if found := r.catalogue.all(func(v *engineVersion) bool { return defaultGroupName(kind, v) == name }); found != nil {
		return r.addGroup(kind, region, name, found[0])
	}
	return nil
}

func (r *RDS) defaultGroup(kind Kind, region string, v *engineVersion) *group {
	name := defaultGroupName(kind, v)
	if g := r.existingGroup(kind, region, name); g != nil {
		return g
	}
	return r.addGroup(kind, region, name, v)
}

func (r *RDS) addGroup(kind Kind, region, name string, v *engineVersion) *group {
	g := &group{
		kind: kind, name: strings.ToLower(name), region: region, description: name,
		family: v.Family, engine: v.Engine, major: v.Major, parameters: map[string]string{}, tags: map[string]string{},
	}
	r.groups = append(r.groups, g)
	return g
}

func groupNotFound(kind Kind, name string) error {
	if kind == KindOptionGroup {
		return refuse("OptionGroupNotFoundFault", "Specified OptionGroupName: %s not found.", name)
	}
	return refuse("DBParameterGroupNotFound", "DBParameterGroup not found: %s", name)
}

// nameParameter is the request parameter that names a group of this kind.
func nameParameter(kind Kind) string {
	switch kind {
	case KindOptionGroup:
		return "OptionGroupName"
	case KindClusterParameterGroup:
		return "DBClusterParameterGroupName"
	default:
		return "DBParameterGroupName"
	}
}

func (r *RDS) lookUpGroup(req *request, kind Kind) (*group, error) {
	if err := req.require(nameParameter(kind)); err != nil {
		return nil, err
	}
	name := req.Get(nameParameter(kind))
	if g := r.findGroup(kind, req.region, name); g != nil {
		return g, nil
	}
	return nil, groupNotFound(kind, name)
}

func (r *RDS) listGroups(req *request, kind Kind, keep func(*group) bool) ([]*group, string, error) {
	if !req.namesOneResource() {
		return page(r, req, where(r.groupsIn(kind, req.region), keep), usualPageLimit)
	}
	g, err := r.lookUpGroup(req, kind)
	if err != nil {
		return nil, "", err
	}
	return []*group{g}, "", nil
}

func (r *RDS) createGroup(req *request, kind Kind, v *engineVersion, description string) (*group, error) {
	name := req.Get(nameParameter(kind))
	tags, err := req.tags()
	if err = cmp.Or(err, req.require(description), checkIdentifier(nameParameter(kind), name, 255)); err != nil {
		return nil, err
	}
	if r.existingGroup(kind, req.region, name) != nil {
		return nil, refuse(pick(kind == KindOptionGroup, "OptionGroupAlreadyExistsFault", "DBParameterGroupAlreadyExists"),
			"The group %s already exists", name)
	}
	if err := r.checkQuota(req.region, kind); err != nil {
		return nil, err
	}
	g := r.addGroup(kind, req.region, name, v)
	g.description, g.tags = req.Get(description), tags
	g.usableAt = r.now.Add(time.Duration(r.switches.NewGroupDelay))
	return g, nil
}

var identifier = regexp.MustCompile(`^[A-Za-z](-?[A-Za-z0-9])*$`)

func checkIdentifier(parameter, name string, limit int) error {
	if identifier.MatchString(name) && len(name) <= limit {
		return nil
	}
	return refuse(codeValue, "The parameter %s is not a valid identifier. Identifiers must begin with a letter; "+
		"must contain only ASCII letters, digits, and hyphens; must not end with a hyphen or contain two consecutive hyphens; "+
		"and must have at most %d characters.", parameter, limit)
}

func (s *Scenario) groups(kind Kind) []Group {
	switch kind {
	case KindOptionGroup:
		return s.OptionGroups
	case KindClusterParameterGroup:
		return s.ClusterParameterGroups
	default:
		return s.ParameterGroups
	}
}

// attachedGroup returns the group that a database names, building it if need be.
func (b *builder) attachedGroup(kind Kind, name string, db *database) *group {
	if name == "" {
		return b.defaultGroup(kind, db.region, b.versionOf(db))
	}
	if g := b.existingGroup(kind, db.region, name); g != nil {
		return g
	}
	spec := first(b.scenario.groups(kind), func(g Group) bool { return strings.EqualFold(g.Name, name) && fits(g.Region, db.region) })
	spec.Name = name
	return b.addDeclaredGroup(kind, db.region, spec, b.versionOf(db))
}

func (b *builder) addUnattachedGroups() {
	for _, kind := range []Kind{KindParameterGroup, KindClusterParameterGroup, KindOptionGroup} {
		for _, spec := range b.scenario.groups(kind) {
			if !slices.ContainsFunc(b.groups, func(g *group) bool {
				return g.kind == kind && strings.EqualFold(g.name, spec.Name) && fits(spec.Region, g.region)
			}) {
				b.addDeclaredGroup(kind, cmp.Or(spec.Region, b.scenario.Region), spec, nil)
			}
		}
	}
}

func (b *builder) addDeclaredGroup(kind Kind, region string, spec Group, v *engineVersion) *group {
	switch {
	case spec.Family != "":
		v = b.catalogue.ofFamily(spec.Family)
	case spec.Engine != "" && spec.Major != "":
		v = b.catalogue.ofMajor(spec.Engine, spec.Major)
	}
	if v == nil {
		b.add("the %s %q belongs to nothing in the catalogue: give it %s", kind, spec.Name,
			pick(kind == KindOptionGroup, "an engine and a major, such as mysql and \"8.0\"", "a family, such as postgres16"))
		v = &engineVersion{}
	}
	g := b.addGroup(kind, region, spec.Name, v)
	g.parameters, g.options, g.tags = ownCopy(spec.Parameters), slices.Clone(spec.Options), ownCopy(spec.Tags)
	return g
}
