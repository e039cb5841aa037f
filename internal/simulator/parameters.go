package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const maxParametersPerCall = 20

// parameterGroupXML has the names of both kinds; one pair is filled.
type parameterGroupXML struct {
	DBParameterGroupName, DBParameterGroupArn               string `xml:",omitempty"`
	DBClusterParameterGroupName, DBClusterParameterGroupArn string `xml:",omitempty"`
	DBParameterGroupFamily, Description                     string `xml:",omitempty"`
}

func (g *group) parameterGroupXML() parameterGroupXML {
	out := parameterGroupXML{DBParameterGroupFamily: g.family, Description: g.description}
	if g.kind == KindClusterParameterGroup {
		out.DBClusterParameterGroupName, out.DBClusterParameterGroupArn = g.name, g.arn()
	} else {
		out.DBParameterGroupName, out.DBParameterGroupArn = g.name, g.arn()
	}
	return out
}

func (r *RDS) requestedFamily(req *request) (*engineVersion, error) {
	family := req.Get("DBParameterGroupFamily")
	if v := r.catalogue.ofFamily(family); v != nil {
		return v, nil
	}
	return nil, refuse(codeValue, "ParameterGroupFamily %s is not a valid parameter group family", family)
}

func (r *RDS) createParameterGroup(req *request, kind Kind) (any, error) {
	v, err := r.requestedFamily(req)
	if err != nil {
		return nil, err
	}
	g, err := r.createGroup(req, kind, v, "Description")
	if err != nil {
		return nil, err
	}
	if kind == KindClusterParameterGroup {
		return struct{ DBClusterParameterGroup parameterGroupXML }{g.parameterGroupXML()}, nil
	}
	return struct{ DBParameterGroup parameterGroupXML }{g.parameterGroupXML()}, nil
}

func (r *RDS) describeParameterGroups(req *request, kind Kind) (any, error) {
	groups, marker, err := r.listGroups(req, kind, func(*group) bool { return true })
	rows := mapped(groups, (*group).parameterGroupXML)
	if kind == KindClusterParameterGroup {
		return struct {
			Marker string              `xml:",omitempty"`
			Groups []parameterGroupXML `xml:"DBClusterParameterGroups>DBClusterParameterGroup"`
		}{marker, rows}, err
	}
	return struct {
		Marker string              `xml:",omitempty"`
		Groups []parameterGroupXML `xml:"DBParameterGroups>DBParameterGroup"`
	}{marker, rows}, err
}

type parameterXML struct {
	ParameterName                            string
	ParameterValue, AllowedValues            string `xml:",omitempty"`
	Source, ApplyType, ApplyMethod, DataType string
	IsModifiable                             bool
}

type parametersXML struct {
	DBParameterGroupFamily string         `xml:",omitempty"`
	Marker                 string         `xml:",omitempty"`
	Parameters             []parameterXML `xml:"Parameters>Parameter"`
}

func (r *RDS) describeParameters(req *request, kind Kind) (any, error) {
	g, err := r.lookUpGroup(req, kind)
	if err != nil {
		return nil, err
	}
	return r.listParameters(req, g)
}

func (r *RDS) describeDefaultParameters(req *request, kind Kind) (any, error) {
	v, err := r.requestedFamily(req)
	if err != nil {
		return nil, err
	}
	list, err := r.listParameters(req, &group{kind: kind, family: v.Family, engine: v.Engine, major: v.Major})
	list.DBParameterGroupFamily = v.Family
	return struct{ EngineDefaults parametersXML }{list}, err
}

func (r *RDS) listParameters(req *request, g *group) (parametersXML, error) {
	filter, err := req.filters("parameter-name")
	if err != nil {
		return parametersXML{}, err
	}
	definitions := r.parameterDefinitions(g.kind, g.family, g.engine, g.major)
	// What a scenario put in a group is shown, even where no call could have.
	for _, name := range slices.Sorted(maps.Keys(g.parameters)) {
		if !slices.ContainsFunc(definitions, func(p ParameterDefinition) bool { return p.Name == name }) {
			definitions = append(definitions, ParameterDefinition{Name: name})
		}
	}
	var rows []parameterXML
	for _, p := range definitions {
		row := parameterXML{
			ParameterName: p.Name, ParameterValue: p.Default, AllowedValues: p.AllowedValues, Source: "engine-default",
			ApplyType: pick(p.Static, "static", "dynamic"), ApplyMethod: pendingReboot,
			DataType: cmp.Or(p.DataType, "string"), IsModifiable: !p.Unmodifiable,
		}
		// A value equal to the default does not count as the user's.
		if value, set := g.parameters[p.Name]; set && value != p.Default {
			row.ParameterValue, row.Source, row.ApplyMethod = value, "user", pick(p.Static, pendingReboot, "immediate")
		}
		if req.wants("Source", row.Source) && filter.pass("parameter-name", p.Name) {
			rows = append(rows, row)
		}
	}
	rows, marker, err := page(r, req, rows, usualPageLimit)
	return parametersXML{Marker: marker, Parameters: rows}, err
}

func (r *RDS) modifyParameterGroup(req *request, kind Kind) (any, error) {
	g, err := r.lookUpGroup(req, kind)
	items := req.items("Parameters", "Parameter")
	switch {
	case err != nil:
		return nil, err
	case !g.custom():
		return nil, refuse(codeValue, "Cannot modify a default parameter group.")
	case len(items) == 0 || len(items) > maxParametersPerCall:
		return nil, refuse(codeValue, "Between 1 and %d parameters can be modified in a single request.", maxParametersPerCall)
	}

	definitions := r.parameterDefinitions(kind, g.family, g.engine, g.major)
	values := pick(r.switches.PartialBatches, g.parameters, ownCopy(g.parameters))
	if err := checkCompanions(g, mapped(items, func(item string) string { return req.Get(item + ".ParameterName") })); err != nil {
		return nil, err
	}
	needsReboot := false
	var immediate []string
	for _, item := range items {
		name, value, method := req.Get(item+".ParameterName"), req.Get(item+".ParameterValue"), req.Get(item+".ApplyMethod")
		if err := checkParameter(definitions, g.engine, name, value, method); err != nil {
			return nil, err
		}
		needsReboot = needsReboot || method == pendingReboot && values[name] != value
		if values[name] = value; method != pendingReboot {
			immediate = append(immediate, name)
		}
	}
	g.parameters = values
	for _, name := range immediate {
		r.changeParameter(g, name)
	}
	for _, db := range where(r.databases, func(db *database) bool { return needsReboot && db.group == g }) {
		r.awaitReboot(db)
	}
	if kind == KindClusterParameterGroup {
		return parameterGroupXML{DBClusterParameterGroupName: g.name}, nil
	}
	return parameterGroupXML{DBParameterGroupName: g.name}, nil
}

// companions are parameters whose values RDS checks against each other in every call.
var companions = [][]string{
	{"character_set_server", "collation_server"}, {"gtid-mode", "enforce_gtid_consistency"},
	{"password_encryption", "rds.accepted_password_auth_method"}, {"ssl_min_protocol_version", "ssl_max_protocol_version"},
	{"binlog_format", "rds.change_data_capture_streaming"}, {"aurora_enhanced_binlog", "binlog_backup", "binlog_replication_globaldb"},
}

// checkCompanions refuses a parameter whose companion was set by another call. RDS refuses the
// first call or the second, depending on the values.
func checkCompanions(g *group, sent []string) error {
	for _, names := range companions {
		now := first(names, func(name string) bool { return slices.Contains(sent, name) && g.parameters[name] == "" })
		before := first(names, func(name string) bool { return !slices.Contains(sent, name) && g.parameters[name] != "" })
		if now != "" && before != "" {
			return refuse(codeCombination, "The parameters %s and %s must be modified in the same request.", before, now)
		}
	}
	return nil
}

func checkParameter(definitions []ParameterDefinition, engine, name, value, method string) error {
	p := first(definitions, func(p ParameterDefinition) bool { return p.Name == name })
	switch {
	case p.Name == "":
		return refuse(codeValue, "Could not find parameter with name: %s", name)
	case p.Unmodifiable:
		return refuse(codeValue, "The parameter %s cannot be modified.", name)
	case method != "immediate" && method != pendingReboot:
		return refuse(codeValue, "The ApplyMethod of %s must be immediate or pending-reboot.", name)
	case p.Static && method != pendingReboot:
		return refuse(codeCombination, "cannot use immediate apply method for static parameter")
	case !p.Static && method == pendingReboot && strings.HasPrefix(engine, "sqlserver"):
		return refuse(codeCombination, "cannot use pending-reboot apply method for the dynamic parameter %s of SQL Server", name)
	case !p.allows(value):
		return refuse(codeValue, "Invalid parameter value: %s for: %s allowed values are: %s", value, name, p.AllowedValues)
	}
	return nil
}
