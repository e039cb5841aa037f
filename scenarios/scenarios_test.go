package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/scenarios"
)

func TestEveryScenarioIsComplete(t *testing.T) {
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) {
			data, err := scenarios.Read(name)
			if err != nil {
				t.Fatal(err)
			}
			s, err := simulator.Parse(data)
			if err != nil {
				t.Fatal(err)
			}
			if s.Name != name || s.Description == "" || s.Date.IsZero() || len(s.Request) == 0 || s.Expect.Outcome == "" {
				t.Errorf("want the file's name, a description, a date, a request and an outcome; got %+v", s)
			}
		})
	}
}

func TestUnknownNameListsTheKnownOnes(t *testing.T) {
	if _, err := scenarios.Read("global"); err == nil || !strings.Contains(err.Error(), "global-minor") {
		t.Errorf("got %v, want an error that lists global-minor", err)
	}
}
