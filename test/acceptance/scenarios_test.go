package acceptance

import (
	"slices"

	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/scenarios"
)

// singleDatabaseScenarios names the built-in scenarios whose request is not a fleet's file.
func singleDatabaseScenarios() []string {
	return slices.DeleteFunc(scenarios.Names(), func(name string) bool { return fleet.IsFile(builtIn(name).Request) })
}
