package rds_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
)

func TestOpenLogLosesNoLine(t *testing.T) {
	lines := func(count, width int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "%0*d\n", width, i)
		}
		return text.String()
	}
	megabyte := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct{ log, want string }{
		"empty":                     {},
		"more lines than a portion": {lines(25_000, 5), lines(25_000, 5)},
		"more bytes than a portion": {lines(3000, 900), lines(3000, 900)},
		"a line above the limit":    {"a\n" + megabyte + "lost\nb\n", "a\n" + megabyte + " \nb\n"},
	} {
		t.Run(name, func(t *testing.T) {
			scenario := simulator.Scenario{Instances: []simulator.Instance{
				{ID: "app", Engine: "postgres", Version: "15.10", Logs: []simulator.LogFile{{Name: "log", Text: c.log}}},
			}}
			account, err := simulator.New(scenario, time.Now)
			if err != nil {
				t.Fatal(err)
			}
			client := rds.New(local.SimulatedConfig(scenario, account))
			got, err := io.ReadAll(client.OpenLog(t.Context(), database.Ref{ID: "app", Region: "us-east-1"}, "log"))
			if calls := len(account.Calls()); err != nil || string(got) != c.want || calls > 10 {
				t.Errorf("read %d bytes of %d in %d calls: %v", len(got), len(c.want), calls, err)
			}
		})
	}
}
