package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// root is the repository's, seen from this package.
const root = "../.."

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	check(t, err)
	return data
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %.300s", err, data)
	}
	return value
}

func parseScenario(t *testing.T, text []byte) simulator.Scenario {
	t.Helper()
	scenario, err := simulator.Parse(text)
	check(t, err)
	return scenario
}

func newWorld(t *testing.T, scenario simulator.Scenario) *local.World {
	t.Helper()
	world, err := local.NewWorld(scenario)
	check(t, err)
	return world
}

// glob fails if nothing matches, so that a loop over moved files cannot pass by doing nothing.
func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}
