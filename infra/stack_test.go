package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/assertions"
	"github.com/aws/jsii-runtime-go"
	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/statemachine"
)

func TestMain(m *testing.M) {
	defer jsii.Close()
	m.Run()
}

// object is a fragment of a template, for CDK's matchers.
type object = map[string]any

func newApp(t *testing.T) awscdk.App {
	return awscdk.NewApp(&awscdk.AppProps{Outdir: new(t.TempDir())})
}

// synthesize uses stand-ins for the executables, so that the tests need no cross-compilation.
func synthesize(t *testing.T) assertions.Template {
	code := t.TempDir()
	for _, f := range functions {
		if err := os.Mkdir(filepath.Join(code, f.name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(code, f.name, "bootstrap"), []byte(f.name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	stack, err := newStack(newApp(t), code)
	if err != nil {
		t.Fatal(err)
	}
	return assertions.Template_FromStack(stack, nil)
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

type lambda struct {
	Description   string
	Role          values
	LoggingConfig struct{ LogGroup values }
}

// permissions returns the resources on which a role may take each action.
func permissions(t *testing.T, template assertions.Template, role values) map[string]values {
	type policy struct {
		Roles          values
		PolicyDocument struct {
			Statement []struct{ Action, Resource values }
		}
	}
	allowed := map[string]values{}
	for _, p := range resources[policy](t, template, "AWS::IAM::Policy") {
		if !slices.Equal(p.Roles, role) {
			continue
		}
		for _, statement := range p.PolicyDocument.Statement {
			for _, action := range statement.Action {
				allowed[action] = append(allowed[action], statement.Resource...)
			}
		}
	}
	return allowed
}

func TestFunctions(t *testing.T) {
	template := synthesize(t)
	template.AllResourcesProperties(new("AWS::Lambda::Function"), object{
		"Runtime": "provided.al2023", "Architectures": []string{"arm64"}, "Handler": "bootstrap",
	})
	template.AllResourcesProperties(new("AWS::IAM::Role"), object{"ManagedPolicyArns": assertions.Match_Absent()})
	template.AllResourcesProperties(new("AWS::Logs::LogGroup"), object{"RetentionInDays": 365})
	template.HasResourceProperties(new("AWS::Lambda::Function"), object{"Description": "stepup: poll-status", "Timeout": 120})
	template.HasResourceProperties(new("AWS::Lambda::Function"), object{"Description": "stepup: check-upgrade-logs", "Timeout": 300})

	owned := map[string]bool{}
	for id, f := range resources[lambda](t, template, "AWS::Lambda::Function") {
		owned[f.Role[0]], owned[f.LoggingConfig.LogGroup[0]] = true, true
		if got := permissions(t, template, f.Role)["logs:PutLogEvents"]; !slices.Equal(got, f.LoggingConfig.LogGroup) {
			t.Errorf("%s may write to %v, want only its own log group", id, got)
		}
	}
	if len(owned) != 2*len(functions) {
		t.Errorf("want a role and a log group for each function, got %v", owned)
	}
}

func TestStateMachine(t *testing.T) {
	template := synthesize(t)
	template.HasResourceProperties(new("AWS::StepFunctions::StateMachine"), object{
		"StateMachineName":     "stepup-upgrade",
		"DefinitionString":     statemachine.Upgrade,
		"LoggingConfiguration": object{"Level": "ALL"},
	})
	type machine struct {
		RoleArn                 values
		DefinitionSubstitutions map[string]values
	}
	lambdas := resources[lambda](t, template, "AWS::Lambda::Function")
	for id, m := range resources[machine](t, template, "AWS::StepFunctions::StateMachine") {
		template.HasOutput(new("StateMachineArn"), object{"Value": object{"Ref": id}})
		for _, match := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(statemachine.Upgrade, -1) {
			if m.DefinitionSubstitutions[match[1]] == nil {
				t.Errorf("%s is not substituted", match[0])
			}
		}
		invokable := permissions(t, template, m.RoleArn)["lambda:InvokeFunction"]
		for _, f := range functions {
			arn := m.DefinitionSubstitutions[f.placeholder()][0]
			if lambdas[strings.Trim(arn, "<>")].Description != "stepup: "+f.name || !slices.Contains(invokable, arn) {
				t.Errorf("${%s} is %s, and the machine may invoke %v", f.placeholder(), arn, invokable)
			}
		}
	}
	if strings.Contains(string(marshal(t, template.ToJSON())), "arn:aws") {
		t.Error("the template names a partition")
	}
}

func TestWhoMayChangeWhat(t *testing.T) {
	template := synthesize(t)
	reads := regexp.MustCompile(`^(logs:|rds:(Describe|List|Download))`)
	writers := map[string]bool{}
	for _, f := range resources[lambda](t, template, "AWS::Lambda::Function") {
		name := strings.TrimPrefix(f.Description, "stepup: ")
		for action, on := range permissions(t, template, f.Role) {
			if !reads.MatchString(action) {
				writers[name] = true
				checkWrite(t, name, action, on)
			}
		}
	}
	want := []string{"prepare", "restore-settings", "upgrade-primary", "upgrade-secondary"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(writers))); diff != "" {
		t.Errorf("functions that may write (-want +got):\n%s", diff)
	}
}

func checkWrite(t *testing.T, name, action string, on values) {
	if strings.Contains(action, "Delete") || strings.Contains(action, "*") || slices.Contains(on, "*") {
		t.Errorf("%s may %s on %v", name, action, on)
	}
	const regionless = "arn:<AWS::Partition>:rds::<AWS::AccountId>:global-cluster:*"
	if action == "rds:ModifyGlobalCluster" && !slices.Contains(on, regionless) {
		t.Errorf("%s on %v misses a global database, whose ARN has no region", action, on)
	}
	notOurs := func(arn string) bool { return !strings.HasSuffix(arn, ":stepup-*") }
	if (strings.Contains(action, "Tags") || strings.HasSuffix(action, "Group")) && slices.ContainsFunc(on, notOurs) {
		t.Errorf("%s may %s on what stepup did not create: %v", name, action, on)
	}
}

func TestUnbuiltFunctionsAreExplained(t *testing.T) {
	if _, err := newStack(newApp(t), t.TempDir()); err == nil || !strings.Contains(err.Error(), "make functions") {
		t.Errorf("got %v", err)
	}
}
