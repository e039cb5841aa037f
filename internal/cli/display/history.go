package display

import (
	"github.com/stepup-rds/stepup/internal/api"
)

// Running stands in a list for the outcome of a run that has none yet.
const Running api.Outcome = "running"

// History prints a list of runs.
func (s *Screen) History(runs []api.Brief) {
	if len(runs) == 0 {
		s.Line("No runs yet.")
		return
	}
	rows := [][]cell{{{faint, "STARTED (UTC)"}, {faint, "OUTCOME"}, {faint, "DATABASE"}, {faint, "FROM"}, {faint, "TARGET"}, {faint, "EXECUTION"}}}
	for _, run := range runs {
		rows = append(rows, []cell{
			{plain, run.StartedAt.UTC().Format("2006-01-02 15:04")}, {outcomeStyle(run.Outcome), string(run.Outcome)},
			{bold, run.Database}, {plain, run.FromVersion}, {plain, run.TargetVersion}, {plain, run.Execution},
		})
	}
	for _, line := range s.table("", rows) { // unwrapped, so that a name can be copied
		s.print(line)
	}
}
