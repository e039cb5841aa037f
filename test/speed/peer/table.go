package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator"
)

// printTable writes the measured runs as Markdown.
func printTable(w io.Writer, runs []*run) {
	fmt.Fprintln(w, "| Scenario | Tool | Time | From its first write | Calls | Writes | Ending |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|")
	for _, r := range runs {
		if r.ending != nil {
			fmt.Fprintln(w, row(r))
		}
	}
}

func row(r *run) string {
	writes := slices.DeleteFunc(slices.Clone(r.calls), func(call simulator.Call) bool { return !call.Write })
	sinceWrite := "-"
	if len(writes) > 0 {
		sinceWrite = rounded(r.end.Sub(writes[0].Time)).String()
	}
	return fmt.Sprintf("| %s | %s | %v | %s | %d | %d | %s |", r.contest.name, r.tool.name(),
		rounded(r.end.Sub(r.start)), sinceWrite, len(r.calls), len(writes), verdict(r))
}

func rounded(d time.Duration) time.Duration {
	if d < time.Minute {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Second)
}

// verdict holds the exit code, which is what a pipeline acts on, to the simulator's record.
func verdict(r *run) string {
	claimed, arrived := r.exitCode == 0, r.arrived(r.contest.target)
	switch {
	case r.capped:
		return "none: stopped at the cap"
	case claimed && arrived:
		return "true success"
	case claimed:
		return "false success"
	case arrived:
		return "false failure"
	case r.contest.cause != "" && bytes.Contains(r.output, []byte(r.contest.cause)):
		return "true failure, with the cause"
	default:
		return "true failure, without the cause"
	}
}
