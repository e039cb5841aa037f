package conformance

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/fleet"
)

// descriptions are what an editor shows for the fields of a request and a fleet file. None may lack one.
var descriptions = map[string]string{
	"schemaVersion":         "The version of this format.",
	"database":              "The identifier or ARN of a global database, a cluster or an instance.",
	"targetVersion":         `An exact version ("15.5"), a major ("15") or "latest-minor". Always a string.`,
	"region":                "The database's region. Default: the stack's, or the caller's.",
	"roleArn":               "A role to assume for every call to RDS, to reach another account.",
	"allowMajor":            "Consent to a major upgrade.",
	"dryRun":                "Plan only, and change nothing.",
	"snapshot":              "Take a manual snapshot before the first change. Default: true.",
	"startWithin":           "How long to wait for a busy database before refusing. Default: 1h.",
	"secondaries":           "How many secondaries are upgraded at once. Default: together.",
	"strategy":              "The way to carry out the upgrade. Default: in-place.",
	"planId":                "Refuse unless the plan is still the one with this id.",
	"window":                `When a hop may begin: "maintenance" for the database's own window, or a window with its time zone.`,
	"approval":              "Wait for stepup approve before changing anything.",
	"approvalTimeout":       "How long a request for approval stays open. Default: 24h.",
	"alarms":                "CloudWatch alarms, by name or ARN, that must be OK before each hop.",
	"deadline":              "How long to watch from the first change, not counting waits at the gates. Default: 36h.",
	"scheduledTime":         "Set by a schedule, so that a late or repeated delivery can be told.",
	"clusterParameterGroup": "An existing cluster parameter group to use for the last major upgrade, in place of a copy of the current one.",
	"parameterGroup":        "An existing parameter group to use for the last major upgrade, in place of a copy of the current one.",
	"optionGroup":           "An existing option group to use for the last major upgrade, in place of a copy of the current one.",
	"dropParameters":        "Consent, by name, to losing parameters and options that the target cannot take.",
	"abandonReplicas":       "Consent, by name, to an upgrade that ends these replicas.",
	"leaveBehind":           "Consent, by name, to losing data that does not reach the green of a blue/green deployment.",
	"wayBack":               "With blue-green and sql: how long old blue follows production after the switchover, so that a revert loses nothing.",
	"revert":                "Go back to the version before the last upgrade. It takes no targetVersion.",
	"keep":                  "Give up the way back of the last upgrade, and remove its replication. It takes no targetVersion.",
	"acceptLostWrites":      "Consent to a revert that loses the writes which its plan names.",
	"queries":               "With sql: compare the application's statements on the rehearsal's copy, or on green.",
	"statements":            "Statements to compare besides those of production's statistics.",
	"acceptBroken":          "Consent, by their ids, to statements that fail on the new version.",
	"maxSlowdown":           "Refuse the upgrade if a statement takes more than so many times as long on the copy.",
	"rehearse":              "Upgrade a copy first, or only a copy.",
	"keepCopyFor":           "How long the copy outlives its rehearsal.",
	"copySecurityGroups":    "Security groups for the copy, in place of the primary's. One without outbound rules keeps it from reaching production.",
	"maxOutage":             "Refuse an upgrade whose rehearsal was down for longer, and time a switchover out after it.",
	"sql":                   "The way into the database, for checks before the upgrade and ANALYZE after it.",
	"sharedLogin":           "Take only the login from the secret, and the address from RDS. A fleet sets it where databases share a secret.",
	"secretArn":             "A Secrets Manager secret with username and password, and optionally host and port.",

	"name":              "A name for lists and notifications.",
	"toleratedFailures": "How many databases may fail before the fleet halts.",
	"waves":             "The waves, in order. Each may override the request fields given at the top.",
	"tags":              "Select the databases that bear all these tags.",
	"databases":         "Identifiers or ARNs, in place of tags.",
	"engine":            "Select only databases of this engine.",
	"regions":           "Where to look for the wave's databases.",
	"maxConcurrency":    "How many of the wave's databases are upgraded at once. Default: 1.",
	"bake":              "How long to wait after the wave before the next begins.",
}

func requestSchema(t *testing.T) *jsonschema.Schema {
	request := input(t, infer[api.Request](t, "stepup request"))
	request.Required = []string{"database"}
	request.AnyOf = []*jsonschema.Schema{{Required: []string{"targetVersion"}}, {Required: []string{"revert"}}, {Required: []string{"keep"}}}
	return request
}

func fleetSchema(t *testing.T) *jsonschema.Schema {
	file := infer[fleet.File](t, "stepup fleet file")
	wave := file.Properties["waves"].Items
	// Both embed a request, whose target may be given by either, and whose database by neither.
	omit(file, "database", "revert", "keep", "acceptLostWrites")
	omit(wave, "database", "revert", "keep", "acceptLostWrites", "dryRun", "planId", "scheduledTime")
	file.Required, wave.Required = []string{"waves"}, []string{"name"}
	return input(t, file)
}

// resultSchema allows fields that it does not list, since a later release may add some.
func resultSchema(t *testing.T) *jsonschema.Schema {
	result := infer[api.Result](t, "stepup result")
	omit(result.Properties["steps"].Items, "watch")
	visit(result, func(_ string, s *jsonschema.Schema) {
		if s.Properties != nil {
			s.AdditionalProperties = nil
		}
	})
	return result
}

func input(t *testing.T, document *jsonschema.Schema) *jsonschema.Schema {
	visit(document, func(field string, s *jsonschema.Schema) {
		if s.Description = descriptions[field]; field != "" && s.Description == "" {
			t.Errorf("add the field %s to descriptions", field)
		}
	})
	return document
}

func infer[T any](t *testing.T, title string) *jsonschema.Schema {
	known := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Time]():         {Type: "string", Format: "date-time"},
		reflect.TypeFor[datafile.Duration](): {Type: "string", Pattern: `^(0|([0-9]+(\.[0-9]+)?(h|m|s|ms))+)$`},
		// Codes are open to additions, and so not listed.
		reflect.TypeFor[api.Code](): {Type: "string", Pattern: `^[a-z0-9]+(-[a-z0-9]+)*$`},
	}
	addEnums(reflect.TypeFor[T](), constants(t), known)
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: known})
	check(t, err)
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
	visit(schema, func(field string, s *jsonschema.Schema) {
		if s.Types != nil { // a pointer or a slice, which stepup leaves out or writes empty, but never as null
			s.Type, s.Types = s.Types[len(s.Types)-1], nil
		}
		if field == "schemaVersion" {
			s.Const = new(any(api.SchemaVersion))
		}
	})
	return schema
}

// addEnums lists the values of each string type with constants that a type leads to.
func addEnums(of reflect.Type, values map[string][]any, known map[reflect.Type]*jsonschema.Schema) {
	switch kind := of.Kind(); {
	case known[of] != nil:
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
		addEnums(of.Elem(), values, known)
	case kind == reflect.Struct:
		for field := range of.Fields() {
			addEnums(field.Type, values, known)
		}
	case values[of.String()] != nil:
		known[of] = &jsonschema.Schema{Type: "string", Enum: values[of.String()]}
	}
}

// constants returns the typed string constants in the source of packages api and database, by type.
func constants(t *testing.T) map[string][]any {
	values := map[string][]any{}
	for _, path := range append(glob(t, root+"/internal/api/*.go"), glob(t, root+"/internal/database/*.go")...) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		check(t, err)
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			name, typed := spec.Type.(*ast.Ident)
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && typed && literal.Kind == token.STRING {
				value, err := strconv.Unquote(literal.Value)
				check(t, err)
				values[file.Name.Name+"."+name.Name] = append(values[file.Name.Name+"."+name.Name], value)
			}
		}
	}
	return values
}

// visit calls do for a schema and all within it, each with the name of its field if it is one.
func visit(document *jsonschema.Schema, do func(field string, s *jsonschema.Schema)) {
	var descend func(string, *jsonschema.Schema)
	descend = func(field string, s *jsonschema.Schema) {
		do(field, s)
		for name, property := range s.Properties {
			descend(name, property)
		}
		if s.Items != nil {
			descend("", s.Items)
		}
	}
	descend("", document)
}

func omit(object *jsonschema.Schema, fields ...string) {
	for _, field := range fields {
		delete(object.Properties, field)
	}
	object.PropertyOrder = slices.DeleteFunc(object.PropertyOrder, func(name string) bool { return slices.Contains(fields, name) })
}
