package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
)

func TestMain(m *testing.M) {
	defer jsii.Close()
	m.Run()
}

// object is a fragment of a template, for CDK's matchers.
type object = map[string]any

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newApp(t *testing.T) awscdk.App {
	return awscdk.NewApp(&awscdk.AppProps{Outdir: new(t.TempDir())})
}

// define uses placeholders for the executables, so that the tests need no cross-compilation.
func define(t *testing.T, c config, release string) awscdk.Stack {
	code := t.TempDir()
	for _, f := range c.functions() {
		must(t, os.Mkdir(filepath.Join(code, f.name), 0o755))
		must(t, os.WriteFile(filepath.Join(code, f.name, "bootstrap"), []byte(f.name+release), 0o755))
	}
	stack, err := newStack(newApp(t), c, code)
	must(t, err)
	return stack
}

func synthesize(t *testing.T, c config) assertions.Template {
	return assertions.Template_FromStack(define(t, c, "1"), nil)
}

func exampleConfig(t *testing.T) config {
	c, err := loadConfig("../examples/stepup.yaml")
	must(t, err)
	return c
}

var sharedExample assertions.Template

// example returns the template of the shipped configuration, which has every optional part.
func example(t *testing.T) assertions.Template {
	if sharedExample == nil {
		sharedExample = synthesize(t, exampleConfig(t))
	}
	return sharedExample
}

// resources returns the properties of every resource of a type, by logical ID.
func resources[P any](t *testing.T, template assertions.Template, resourceType string) map[string]P {
	var found map[string]struct{ Properties P }
	if err := json.Unmarshal(marshal(t, template.FindResources(&resourceType, nil)), &found); err != nil {
		t.Fatal(err)
	}
	properties := map[string]P{}
	for id, resource := range found {
		properties[id] = resource.Properties
	}
	return properties
}

func marshal(t *testing.T, value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// values flattens a template's string, or list of them, writing a reference as <LogicalID>.
type values []string

func (v *values) UnmarshalJSON(data []byte) error {
	var (
		text      string
		list      []values
		intrinsic struct {
			Ref    string
			GetAtt []string `json:"Fn::GetAtt"`
			Join   values   `json:"Fn::Join"`
		}
	)
	if json.Unmarshal(data, &text) == nil {
		*v = values{text}
		return nil
	}
	if json.Unmarshal(data, &list) == nil {
		*v = slices.Concat(list...)
		return nil
	}
	switch err := json.Unmarshal(data, &intrinsic); {
	case err != nil:
		return err
	case intrinsic.Join != nil:
		*v = values{strings.Join(intrinsic.Join[1:], intrinsic.Join[0])}
	case intrinsic.GetAtt != nil:
		*v = values{"<" + intrinsic.GetAtt[0] + ">"}
	default:
		*v = values{"<" + intrinsic.Ref + ">"}
	}
	return nil
}
