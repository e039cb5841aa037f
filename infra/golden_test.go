package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
)

const golden = "../test/conformance/testdata/v1/"

// The decoder refuses a field that it does not know, so a file that loads has lost nothing.
func TestTheGoldenConfigurationStillLoads(t *testing.T) {
	if _, err := loadConfig(golden + "stack.json"); err != nil {
		t.Error(err)
	}
}

// CloudFormation replaces a resource whose logical ID changes, and the table holds users' history.
func TestLogicalIDsAreThoseOfVersion1(t *testing.T) {
	listed, err := os.ReadFile(golden + "logical-ids.txt")
	must(t, err)
	types := typesByLogicalID(t, example(t))
	for line := range strings.Lines(string(listed)) {
		if fields := strings.Fields(line); types[fields[0]] != fields[1] {
			t.Errorf("there is no %s with the logical ID %s", fields[1], fields[0])
		}
	}
}

func typesByLogicalID(t *testing.T, template assertions.Template) map[string]string {
	text, err := json.Marshal(template.ToJSON())
	must(t, err)
	var parsed struct {
		Resources map[string]struct{ Type string }
	}
	must(t, json.Unmarshal(text, &parsed))
	types := map[string]string{}
	for id, resource := range parsed.Resources {
		types[id] = resource.Type
	}
	return types
}
