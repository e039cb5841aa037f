package acceptance

import (
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const fiveRegions = `globalClusters:
  - id: app
    engine: aurora-postgresql
    version: "15.10"
    members:
      - {region: us-east-1, parameterGroup: shared, instanceParameterGroup: oltp, instances: [{}, {parameterGroup: reports}]}
      - {region: us-west-2, parameterGroup: shared, instanceParameterGroup: oltp}
      - {region: eu-west-1, parameterGroup: shared, instanceParameterGroup: oltp}
      - {region: sa-east-1, parameterGroup: shared, instanceParameterGroup: oltp}
      - {region: ap-south-1, parameterGroup: shared, instanceParameterGroup: oltp}
` + tunedGroups

func TestAPlanMakesNoCallTwice(t *testing.T) {
	t.Parallel()
	all := map[string]simulator.Scenario{}
	for _, name := range singleDatabaseScenarios() {
		all[name] = builtIn(name)
	}
	wide := parse(t, fiveRegions)
	wide.Request = to("16.8", major)
	all["five regions"] = wide
	for name, scenario := range all {
		t.Run(name, func(t *testing.T) {
			a := open(t, scenario)
			must(handlers.Plan(t.Context(), a.Workflow, must(api.ParseRequest(scenario.Request))))
			made := map[string]bool{}
			for _, c := range a.RDS.Calls() {
				call := c.Region + " " + c.Params.Encode()
				if made[call] || c.Write {
					t.Errorf("a write, or a second %s", call)
				}
				made[call] = true
			}
		})
	}
}
