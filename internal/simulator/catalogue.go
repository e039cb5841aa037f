package simulator

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed catalogue.json
var catalogueJSON []byte

// An engineVersion is a Version with its defaults filled in. The built-in ones
// are shared between simulators, so none is changed once it is in a catalogue.
type engineVersion struct{ Version }

type versionKey struct{ engine, version string }

type catalogue struct {
	versions map[versionKey]*engineVersion
}

var builtInVersions = sync.OnceValue(func() map[versionKey]*engineVersion {
	var file struct {
		Versions []Version `json:"versions"`
	}
	if err := json.Unmarshal(catalogueJSON, &file); err != nil {
		panic("simulator: the embedded catalogue is malformed: " + err.Error())
	}
	c := catalogue{versions: map[versionKey]*engineVersion{}}
	for _, v := range file.Versions {
		c.amend(v)
	}
	for _, other := range otherEngines {
		for _, engine := range other.engines {
			for i, version := range other.versions {
				c.amend(Version{Engine: engine, Version: version, Targets: other.versions[i+1:]})
			}
		}
	}
	return c.versions
})

func newCatalogue(amendments Catalogue) *catalogue {
	c := &catalogue{versions: maps.Clone(builtInVersions())}
	if amendments.Exclusive {
		maps.DeleteFunc(c.versions, func(key versionKey, _ *engineVersion) bool {
			return slices.ContainsFunc(amendments.Versions, func(v Version) bool { return v.Engine == key.engine })
		})
	}
	for _, v := range amendments.Versions {
		c.amend(v)
	}
	for _, v := range amendments.Versions {
		for _, target := range slices.Concat(v.Targets, v.AddTargets) {
			if c.find(v.Engine, target) == nil {
				c.amend(Version{Engine: v.Engine, Version: target})
			}
		}
	}
	return c
}

func (c *catalogue) amend(v Version) {
	if old := c.find(v.Engine, v.Version); old != nil && v.Targets == nil {
		v.Targets = old.Targets
	}
	v.Targets = slices.Concat(v.Targets, v.AddTargets)
	slices.Sort(v.Targets)
	v.Targets = slices.Compact(v.Targets)
	v.Status = cmp.Or(v.Status, Available)
	v.Major = cmp.Or(v.Major, majorOf(v.Engine, v.Version))
	v.Family = cmp.Or(v.Family, familyOf(v.Engine, v.Major))
	c.versions[versionKey{v.Engine, v.Version}] = &engineVersion{v}
}

func (c *catalogue) find(engine, version string) *engineVersion {
	return c.versions[versionKey{engine, version}]
}

// describe is find for a version that a database runs, which always has an
// answer, though the catalogue may not know the engine.
func (c *catalogue) describe(engine, version string) *engineVersion {
	if v := c.find(engine, version); v != nil {
		return v
	}
	major := majorOf(engine, version)
	return &engineVersion{Version{Engine: engine, Version: version, Major: major, Family: familyOf(engine, major), Status: Vanished}}
}

// all returns the versions that fit in the order of their text, which is the
// wrong order for anyone who takes the last for the newest.
func (c *catalogue) all(fit func(*engineVersion) bool) []*engineVersion {
	return slices.SortedFunc(slices.Values(where(slices.Collect(maps.Values(c.versions)), fit)), func(a, b *engineVersion) int {
		return cmp.Or(strings.Compare(a.Engine, b.Engine), strings.Compare(a.name(), b.name()))
	})
}

// defaultOf returns the version that a bare major stands for, or nil.
func (c *catalogue) defaultOf(engine, major, region string) *engineVersion {
	offered := c.all(func(v *engineVersion) bool {
		return v.Engine == engine && v.Major == major && v.statusIn(region) == Available
	})
	if chosen := first(offered, func(v *engineVersion) bool { return v.Default }); chosen != nil || offered == nil {
		return chosen
	}
	return slices.MinFunc(offered, func(a, b *engineVersion) int { return compareVersions(a.name(), b.name()) })
}

// ofFamily returns any version of a parameter group family, or nil.
func (c *catalogue) ofFamily(family string) *engineVersion {
	if found := c.all(func(v *engineVersion) bool { return v.Family == family }); found != nil {
		return found[0]
	}
	return nil
}

// ofMajor returns any version of a major, or nil.
func (c *catalogue) ofMajor(engine, major string) *engineVersion {
	if found := c.all(func(v *engineVersion) bool { return v.Engine == engine && v.Major == major }); found != nil {
		return found[0]
	}
	return nil
}

func (v *engineVersion) name() string { return v.Version.Version }

func (v *engineVersion) statusIn(region string) string {
	switch {
	case slices.Contains(v.AbsentIn, region):
		return Vanished
	case slices.Contains(v.DeprecatedIn, region):
		return Deprecated
	}
	return v.Status
}
