package acceptance

import (
	"flag"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// switchValues holds what to try of each switch that is not a boolean.
var switchValues = map[string][]any{
	"ClockSkew":           {55 * time.Second, -55 * time.Second},
	"PageSize":            {3},
	"ThrottlingCode":      {"ThrottlingException"},
	"DeprecatedTargets":   {"always", "never"},
	"InProgressCode":      {"InvalidDBInstanceState"},
	"UpgradingStatus":     {"transmogrifying"},
	"GlobalMinor":         {"refused-2024", "refused-2025", "refused-2026"},
	"MySQLGlobalMinors":   {"all", "none"},
	"CrossRegionReplicas": {"upgraded", "refused"},
	"NewGroupDelay":       {4 * time.Minute},
	"EventDelay":          {3 * time.Minute},
	"AfterTimeout":        {"failed", "failed-retryable"},
	"GreenLooksReadyFor":  {12 * time.Second},
	"RenamingLingers":     {time.Minute},
}

var everyPair = flag.Bool("every-pair", false, "try each switch on every scenario, not on a few in turn")

func TestNoSwitchChangesAScenariosOutcome(t *testing.T) {
	t.Parallel()
	// The seeded simulation tries the switches together, so by default one pair in four will do here.
	pair := 0
	for field := range reflect.TypeFor[simulator.Behaviour]().Fields() {
		values := switchValues[field.Name]
		if field.Type.Kind() == reflect.Bool {
			values = []any{true}
		} else if len(values) == 0 {
			t.Errorf("add the values of %s to switchValues", field.Name)
		}
		for _, value := range values {
			for _, name := range singleDatabaseScenarios() {
				if pair++; pair%4 != 0 && !*everyPair {
					continue
				}
				t.Run(fmt.Sprintf("%s=%v/%s", field.Name, value, name), func(t *testing.T) {
					t.Parallel()
					scenario := brisk(builtIn(name))
					reflect.ValueOf(&scenario.Behaviour).Elem().FieldByIndex(field.Index).Set(reflect.ValueOf(value).Convert(field.Type))
					reachesSnapshot := scenario.Expect.Outcome != string(api.Unchanged) && scenario.Expect.Outcome != string(api.Refused)
					if scenario.Behaviour.SnapshotsFail && reachesSnapshot {
						scenario.Expect = simulator.Expect{Outcome: string(api.Refused), Findings: list("snapshot-failed")}
					}
					open(t, scenario).run(scenario.Request).wantExpected(scenario.Expect)
				})
			}
		}
	}
}

// brisk shortens RDS's work, for tests that run a scenario many times. Each phase still meets a poll.
func brisk(s simulator.Scenario) simulator.Scenario {
	const short = simulator.Duration(stride + time.Second)
	s.Timing = simulator.Timing{StartLag: new(short), InstanceLag: new(short / 2), Minor: short, Major: short, Snapshot: short, Reboot: short, Modify: short}
	return s
}
