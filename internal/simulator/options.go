package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

var builtInOptions = []OptionDefinition{
	{Name: "MEMCACHED", Engine: mysql, Majors: []string{"5.6", "5.7", "8.0"}, Settings: map[string]string{"CHUNK_SIZE": "48", "BINDING_PROTOCOL": "auto"}},
	{Name: "MARIADB_AUDIT_PLUGIN", Engine: mysql, Settings: auditSettings},
	{Name: "MARIADB_AUDIT_PLUGIN", Engine: mariadb, Settings: auditSettings},
}

var auditSettings = map[string]string{"SERVER_AUDIT_EVENTS": "CONNECT,QUERY", "SERVER_AUDIT_FILE_ROTATIONS": "9", "SERVER_AUDIT_EXCL_USERS": ""}

// optionDefinitions lists a major version's options by name.
func (r *RDS) optionDefinitions(engine, major string) []OptionDefinition {
	byName := map[string]OptionDefinition{}
	for _, spec := range r.scenario.OptionGroups {
		for _, o := range spec.Options {
			if !slices.ContainsFunc(builtInOptions, func(d OptionDefinition) bool { return d.Name == o.Name }) {
				settings := ownCopy(byName[o.Name].Settings)
				for name := range o.Settings {
					settings[name] = ""
				}
				byName[o.Name] = OptionDefinition{Name: o.Name, Settings: settings}
			}
		}
	}
	for _, d := range slices.Concat(builtInOptions, r.scenario.Catalogue.Options) {
		if fits(d.Engine, engine) && (len(d.Majors) == 0 || slices.Contains(d.Majors, major)) {
			byName[d.Name] = d
		}
	}
	maps.DeleteFunc(byName, func(_ string, d OptionDefinition) bool { return d.Removed })
	return slices.SortedFunc(maps.Values(byName), func(a, b OptionDefinition) int { return cmp.Compare(a.Name, b.Name) })
}

func (r *RDS) optionDefinition(engine, major, name string) *OptionDefinition {
	for _, d := range r.optionDefinitions(engine, major) {
		if d.Name == name {
			return &d
		}
	}
	return nil
}

type optionGroupXML struct {
	OptionGroupName, OptionGroupArn, OptionGroupDescription string
	EngineName, MajorEngineVersion                          string
	Options                                                 []optionXML `xml:"Options>Option"`
}

type optionXML struct {
	OptionName            string
	OptionVersion         string `xml:",omitempty"`
	Port                  int    `xml:",omitempty"`
	Permanent, Persistent bool
	Settings              []optionSettingXML `xml:"OptionSettings>OptionSetting"`
	SecurityGroups        []securityGroupXML `xml:"VpcSecurityGroupMemberships>VpcSecurityGroupMembership"`
}

type optionSettingXML struct {
	Name                string
	Value, DefaultValue string `xml:",omitempty"`
	IsModifiable        bool
}

type securityGroupXML struct {
	ID     string `xml:"VpcSecurityGroupId"`
	Status string
}

func (r *RDS) optionGroupXML(g *group) optionGroupXML {
	return optionGroupXML{g.name, g.arn(), g.description, g.engine, g.major, mapped(g.options, func(o Option) optionXML {
		d := cmp.Or(r.optionDefinition(g.engine, g.major, o.Name), &OptionDefinition{})
		values := ownCopy(d.Settings)
		maps.Copy(values, o.Settings)
		return optionXML{
			OptionName: o.Name, OptionVersion: o.Version, Port: o.Port, Permanent: d.Permanent, Persistent: d.Permanent,
			Settings: mapped(slices.Sorted(maps.Keys(values)), func(name string) optionSettingXML {
				masked := strings.Contains(name, "PASSWORD") && values[name] != ""
				return optionSettingXML{name, pick(masked, "****", values[name]), d.Settings[name], true}
			}),
			SecurityGroups: mapped(o.SecurityGroups, func(id string) securityGroupXML { return securityGroupXML{id, "active"} }),
		}
	})}
}

func (r *RDS) requestedMajor(req *request) (*engineVersion, error) {
	engine, major := req.Get("EngineName"), req.Get("MajorEngineVersion")
	if v := r.catalogue.ofMajor(engine, major); v != nil {
		return v, nil
	}
	return nil, refuse(codeCombination, "Cannot find major version %s for %s", major, engine)
}

func (r *RDS) createOptionGroup(req *request) (any, error) {
	v, err := r.requestedMajor(req)
	if err != nil {
		return nil, err
	}
	g, err := r.createGroup(req, KindOptionGroup, v, "OptionGroupDescription")
	if err != nil {
		return nil, err
	}
	return struct{ OptionGroup optionGroupXML }{r.optionGroupXML(g)}, nil
}

func (r *RDS) describeOptionGroups(req *request) (any, error) {
	groups, marker, err := r.listGroups(req, KindOptionGroup, func(g *group) bool {
		return req.wants("EngineName", g.engine) && req.wants("MajorEngineVersion", g.major)
	})
	return struct {
		Marker string           `xml:",omitempty"`
		Groups []optionGroupXML `xml:"OptionGroupsList>OptionGroup"`
	}{marker, mapped(groups, r.optionGroupXML)}, err
}

func (r *RDS) modifyOptionGroup(req *request) (any, error) {
	g, err := r.lookUpGroup(req, KindOptionGroup)
	if err != nil {
		return nil, err
	}
	include, remove := req.items("OptionsToInclude", "OptionConfiguration"), req.list("OptionsToRemove", "member")
	switch {
	case !g.custom():
		return nil, refuse("InvalidOptionGroupStateFault", "Default option groups cannot be modified.")
	case len(include)+len(remove) == 0:
		return nil, refuse(codeValue, "At least one option must be added, modified, or removed.")
	}
	options := slices.Clone(g.options)
	for _, name := range remove {
		if d := r.optionDefinition(g.engine, g.major, name); d != nil && d.Permanent {
			return nil, refuse(codeCombination, "The permanent option %s cannot be removed.", name)
		}
		options = slices.DeleteFunc(options, func(o Option) bool { return o.Name == name })
	}
	for _, item := range include {
		option, err := r.readOption(req, item, g)
		if err != nil {
			return nil, err
		}
		options = append(slices.DeleteFunc(options, func(o Option) bool { return o.Name == option.Name }), option)
	}
	g.options = options
	return struct{ OptionGroup optionGroupXML }{r.optionGroupXML(g)}, nil
}

func (r *RDS) readOption(req *request, item string, g *group) (o Option, err error) {
	o = Option{
		Name: req.Get(item + ".OptionName"), Version: req.Get(item + ".OptionVersion"),
		SecurityGroups: req.list(item+".VpcSecurityGroupMemberships", "VpcSecurityGroupId"), Settings: map[string]string{},
	}
	d := r.optionDefinition(g.engine, g.major, o.Name)
	if d == nil {
		return o, refuse(codeValue, "The option %s is not available for %s %s.", o.Name, g.engine, g.major)
	}
	for _, setting := range req.items(item+".OptionSettings", "OptionSetting") {
		name := req.Get(setting + ".Name")
		if _, known := d.Settings[name]; !known {
			return o, refuse(codeValue, "The option %s has no setting %s.", o.Name, name)
		}
		o.Settings[name] = req.Get(setting + ".Value")
	}
	o.Port, err = req.number(item + ".Port")
	return o, err
}

type offeredOptionXML struct {
	Name, EngineName, MajorEngineVersion string
	Permanent, Persistent                bool
	Settings                             []offeredSettingXML `xml:"OptionGroupOptionSettings>OptionGroupOptionSetting"`
}

type offeredSettingXML struct {
	SettingName  string
	DefaultValue string `xml:",omitempty"`
	IsModifiable bool
}

func (r *RDS) describeOptionGroupOptions(req *request) (any, error) {
	if err := req.require("EngineName"); err != nil {
		return nil, err
	}
	engine := req.Get("EngineName")
	majors := slices.Compact(mapped(r.catalogue.all(func(v *engineVersion) bool {
		return v.Engine == engine && req.wants("MajorEngineVersion", v.Major)
	}), func(v *engineVersion) string { return v.Major }))
	if len(majors) == 0 {
		return nil, refuse(codeCombination, "Cannot find major version %s for %s", req.Get("MajorEngineVersion"), engine)
	}
	var rows []offeredOptionXML
	for _, major := range majors {
		for _, d := range r.optionDefinitions(engine, major) {
			settings := mapped(slices.Sorted(maps.Keys(d.Settings)), func(name string) offeredSettingXML {
				return offeredSettingXML{name, d.Settings[name], true}
			})
			rows = append(rows, offeredOptionXML{d.Name, engine, major, d.Permanent, d.Permanent, settings})
		}
	}
	rows, marker, err := page(r, req, rows, usualPageLimit)
	return struct {
		Marker  string             `xml:",omitempty"`
		Options []offeredOptionXML `xml:"OptionGroupOptions>OptionGroupOption"`
	}{marker, rows}, err
}
