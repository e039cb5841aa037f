package display

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/plan"
)

// FleetPlan prints each wave with its upgrades, alike ones on one line, and the findings by cause.
func (s *Screen) FleetPlan(r fleet.Result) {
	for _, wave := range r.Waves {
		s.print(s.paint(bold, wave.Name), "  ", s.paint(plain, pace(wave)))
		var rows [][]cell
		for _, group := range alike(r.Databases, wave.Name) {
			rows = append(rows, []cell{{outcomeStyle(group.Outcome), outcomeWord(group.Outcome)}, {faint, group.Engine}, {plain, move(group.Entry)}, {plain, some(group.names)}})
		}
		s.printTable(rows)
		s.print()
	}
	for _, pin := range r.Pins {
		s.paragraph("", plain, pinned(pin))
	}
	if len(r.Pins) > 0 {
		s.print()
	}
	s.Findings(fleetFindings(r))
}

// FleetEnding prints how a fleet ended. What was shown with its plan is not repeated.
func (s *Screen) FleetEnding(r, plan fleet.Result) {
	s.Findings(fleetFindings(r).Without(fleetFindings(plan)))
	if r.Execution != "" && len(r.Waves) > 0 {
		var rows [][]cell
		for _, wave := range r.Waves {
			rows = append(rows, []cell{{bold, wave.Name}, {plain, wave.Counts.String()}})
		}
		s.printTable(rows)
		s.print()
	}
	var troubled [][]cell
	for _, e := range r.Databases {
		if e.Execution != "" && !e.Outcome.Succeeded() {
			troubled = append(troubled, []cell{{bold, e.Database}, {red, string(e.Outcome)}, {plain, watchCommand(e.Execution)}})
		}
	}
	for _, line := range s.table("  ", troubled) { // unwrapped, so that a command can be copied
		s.print(line)
	}
	if len(troubled) > 0 {
		s.print()
	}
	if r.Counts[api.Upgraded] > 0 {
		s.Aside("Update the versions in your infrastructure code. Otherwise its next apply will try to downgrade. --json names each database's run, whose result has the values.")
	}
	overall := r.Overall()
	overall.Findings = r.Findings
	s.Ending(overall, r.Findings)
}

// FleetMarkdown prints a fleet's plan or result for a pull request or a job summary.
func (s *Screen) FleetMarkdown(r fleet.Result) {
	var m markdown
	m.line("## stepup: %s %s\n\n%s\n", r.Fleet, string(r.Outcome), r.Summary)
	for _, wave := range r.Waves {
		m.line("### %s\n\n%s\n\n| Outcome | Engine | Version | Databases |\n| --- | --- | --- | --- |", wave.Name, pace(wave))
		for _, group := range alike(r.Databases, wave.Name) {
			m.line("| %s | %s | %s | %s |", outcomeWord(group.Outcome), group.Engine, move(group.Entry), some(group.names))
		}
		m.line("")
	}
	for _, pin := range r.Pins {
		m.line("%s\n", pinned(pin))
	}
	m.findings(fleetFindings(r))
	if r.Outcome == api.Planned {
		m.line("planId: %s", r.PlanID)
	}
	s.Line(strings.TrimSpace(m.String()))
}

// fleetFindings gives a finding for each cause, in the words of its first database, and then the fleet's own.
func fleetFindings(r fleet.Result) api.Findings {
	var findings api.Findings
	for _, cause := range r.Causes {
		if len(cause.Databases) > 1 {
			cause.Resource = fmt.Sprintf("%d databases", len(cause.Databases))
			cause.Summary, cause.Objects, cause.ObjectsOmitted = "For example: "+cause.Summary, cause.Databases, 0
		}
		findings = append(findings, cause.Finding)
	}
	return append(findings, r.Findings...)
}

// A likeness is the databases of a wave that go the same way, with the first as their pattern.
type likeness struct {
	fleet.Entry
	names []string
}

func alike(entries []fleet.Entry, wave string) []likeness {
	var groups []likeness
	for _, e := range entries {
		if e.Wave != wave {
			continue
		}
		i := slices.IndexFunc(groups, func(g likeness) bool {
			return g.Outcome == e.Outcome && g.Engine == e.Engine && move(g.Entry) == move(e)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, likeness{Entry: e})
		}
		groups[i].names = append(groups[i].names, e.Database)
	}
	return groups
}

func move(e fleet.Entry) string {
	if e.Outcome == api.Unchanged {
		return e.Version
	}
	return e.FromVersion + " → " + e.TargetVersion
}

func outcomeWord(o api.Outcome) string { return strings.ReplaceAll(string(o), "-", " ") }

func some(names []string) string {
	if len(names) > objectsShown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:objectsShown], ", "), len(names)-objectsShown)
	}
	return strings.Join(names, ", ")
}

func pace(wave fleet.WaveResult) string {
	text := fmt.Sprintf("%d in all, %d at a time", wave.Counts.Total(), wave.MaxConcurrency)
	if wave.Bake > 0 {
		text += ", then " + wave.Bake.String() + " to bake"
	}
	return text
}

func pinned(pin fleet.Pin) string {
	return fmt.Sprintf("%s is pinned to %s for %s %s.", pin.Target, pin.Version, pin.Engine, pin.Major)
}

func watchCommand(execution string) string { return "stepup watch " + plan.ShellWord(execution) }
