package conformance

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
)

var update = flag.Bool("update", false, "write schemas/ from the Go types")

func schemaPath(name string) string { return filepath.Join(root, "schemas", name+".schema.json") }

func TestSchemasAreThoseOfTheTypes(t *testing.T) {
	for name, schema := range map[string]*jsonschema.Schema{"request": requestSchema(t), "result": resultSchema(t), "fleet": fleetSchema(t)} {
		var want bytes.Buffer
		check(t, json.Indent(&want, encode(t, schema), "", "  "))
		want.WriteByte('\n')
		if *update {
			check(t, os.WriteFile(schemaPath(name), want.Bytes(), 0o644))
		}
		if diff := cmp.Diff(string(read(t, schemaPath(name))), want.String()); diff != "" {
			t.Errorf("%s is out of date: run make schemas\n%s", schemaPath(name), diff)
		}
	}
}

// published returns a validator of JSON or YAML documents by a file in schemas/.
func published(t *testing.T, name string) func(document []byte) error {
	resolved, err := decode[*jsonschema.Schema](t, read(t, schemaPath(name))).Resolve(nil)
	check(t, err)
	return func(document []byte) error {
		var value any
		check(t, yaml.Unmarshal(document, &value))
		return resolved.Validate(decode[any](t, encode(t, value)))
	}
}

func TestSampleRequestsFitTheirSchemas(t *testing.T) {
	validateRequest, validateFleet := published(t, "request"), published(t, "fleet")
	for _, path := range slices.Concat(glob(t, root+"/events/*.json"), glob(t, golden+"/request.json"), glob(t, golden+"/fleet.json")) {
		validate := validateRequest
		if fleet.IsFile(read(t, path)) {
			validate = validateFleet
		}
		if err := validate(read(t, path)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheSchemaAndTheParserRefuseAlike(t *testing.T) {
	validate := published(t, "request")
	for _, request := range []string{
		`{"database": "app"}`,
		`{"database": "app", "targetVersion": 15.10}`,
		toMinor + `, "allowMajors": true}`,
		toMinor + `, "secondaries": "apart"}`,
		toMinor + `, "startWithin": "2 days"}`,
		toMinor + `, "schemaVersion": 2}`,
	} {
		if _, err := api.ParseRequest([]byte(request)); err == nil || validate([]byte(request)) == nil {
			t.Errorf("%s: the parser says %v, and the schema %v", request, err, validate([]byte(request)))
		}
	}
}

func TestResultsFitTheirSchema(t *testing.T) {
	validate := published(t, "result")
	for _, e := range endings {
		ended, err := e.stage(t).runner().Run(t.Context(), executionName, []byte(e.request))
		check(t, err)
		for _, result := range [][]byte{encode(t, ended.Result), encode(t, ended.Result.Abridge(1000))} {
			if err := validate(result); err != nil {
				t.Errorf("%s: %v", e.name, err)
			}
		}
	}
	for _, path := range glob(t, root+"/scenarios/*.yaml") {
		scenario := parseScenario(t, read(t, path))
		if fleet.IsFile(scenario.Request) {
			continue
		}
		ended, err := newWorld(t, scenario).Execute(t.Context(), scenario.Request)
		check(t, err)
		if err := validate(encode(t, ended.Result)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
