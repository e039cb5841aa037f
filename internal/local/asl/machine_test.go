package asl_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/statemachine"
)

func TestTheShippedDefinitionParses(t *testing.T) {
	substitutions := map[string]string{}
	for _, match := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(statemachine.Upgrade, -1) {
		substitutions[match[1]] = match[1]
	}
	substitutions["Partition"] = "aws"
	if _, err := asl.Parse(statemachine.Upgrade, substitutions); err != nil {
		t.Error(err)
	}
}

func TestParseRefuses(t *testing.T) {
	rule := func(fields string) string {
		return definition(`{"Type":"Choice","Choices":[{"Variable":"$.a","Next":"Done"` + fields + `}]}`)
	}
	pass := func(fields string) string { return definition(`{"Type":"Pass","Next":"Done",` + fields + `}`) }
	for _, tc := range []struct{ definition, want string }{
		{`{`, "unexpected end"},
		{`{"QueryLanguage":"JSONata"}`, `"QueryLanguage" is not implemented`},
		{`{"StartAt":"A","States":{}}`, `StartAt "A" is not a state`},
		{definition(`{"Type":"Parallel"}`), `state "A": the state type "Parallel" is not implemented`},
		{definition(`{"Type":"Pass","Next":"B"}`), `Next "B" is not a state`},
		{definition(`{"Type":"Pass"}`), `Next "" is not a state`},
		{definition(`{"Type":"Wait","Next":"Done"}`), "needs a SecondsPath"},
		{definition(`{"Type":"Fail","Error":"e","ErrorPath":"$.e"}`), "not both"},
		{definition(`{"Type":"Choice","Default":"Done"}`), "at least one rule"},
		{pass(`"Comment":"${Gone}"`), "no substitution for [${Gone}]"},
		{pass(`"outputPath":"$"`), `"outputPath" is not implemented`},
		{pass(`"OutputPath":null`), "null for the field"},
		{pass(`"OutputPath":"$.a[0]"`), `the path "$.a[0]"`},
		{pass(`"Parameters":1`), "must be an object"},
		{pass(`"Parameters":{"a.$":"States.UUID()"}`), `the path "States.UUID()"`},
		{pass(`"Parameters":{"a.$":"$$.State.Name"}`), `the path "$$.State.Name"`},
		{pass(`"Parameters":{"a":[{"b.$" : "$"}]}`), "inside an array"},
		{rule(`,"NumericEquals":1`), `"NumericEquals" is not implemented`},
		{rule(``), "exactly one comparison"},
		{definition(strings.Replace(task(""), "invoke", "invoke.sync", 1)), "the resource"},
		{definition(strings.Replace(task(""), `,"Payload.$":"$"`, "", 1)), "one Payload"},
		{definition(task(`,"TimeoutSeconds":0`)), "must be positive"},
		{definition(task(`,"Retry":[{"ErrorEquals":["E"],"JitterStrategy":"HALF"}]`)), "FULL or NONE"},
		{definition(task(`,"Retry":[{"ErrorEquals":["E"],"MaxAttempts":-1}]`)), "out of range"},
		{definition(task(`,"Retry":[{"ErrorEquals":["States.ALL"]},{"ErrorEquals":["E"]}]`)), "alone and last"},
		{definition(task(`,"Catch":[{"Next":"Done"}]`)), "at least one name"},
		{definition(task(`,"Catch":[{"ErrorEquals":["E"],"Next":"B"}]`)), `Next "B" is not a state`},
	} {
		if _, err := asl.Parse(tc.definition, map[string]string{"Partition": "aws"}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s:\n got %v\nwant %s", tc.definition, err, tc.want)
		}
	}
}
