package display

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// objectsShown is as many of a finding's objects as a screen lists. The JSON has them all.
const objectsShown = 20

// Plan prints what will be done, with its outages marked, and the findings.
func (s *Screen) Plan(r api.Result) {
	if r.Engine != "" {
		s.print(s.paint(bold, r.Database), "  ", s.paint(plain, fmt.Sprintf("%s %s, %s", r.Engine, kindName(r.Kind), route(r))))
		s.print()
	}
	var rows [][]cell
	for i, step := range r.Steps {
		outage := cell{yellow, ""}
		if step.Outage {
			outage.text = "OUTAGE"
		}
		rows = append(rows, []cell{{faint, strconv.Itoa(i+1) + "."}, outage, {faint, step.Member.Region}, {plain, step.Summary}})
	}
	if len(rows) > 0 {
		s.printTable(rows)
		s.print()
	}
	s.Findings(r.Findings)
}

func kindName(kind database.Kind) string {
	if kind == database.KindGlobal {
		return "global database"
	}
	return string(kind)
}

func route(r api.Result) string {
	if r.FromVersion == "" {
		return "on " + r.Version
	}
	return strings.Join(append([]string{r.FromVersion}, r.Route...), " → ")
}

// Findings prints each finding with its objects, evidence and fix.
func (s *Screen) Findings(findings api.Findings) {
	for _, f := range findings {
		style := map[api.Severity]lipgloss.Style{api.Blocker: red, api.Warning: yellow, api.Info: cyan}[f.Severity]
		s.print(s.paint(style, string(f.Severity)), " ", s.paint(bold, string(f.Code)), "  ", s.paint(faint, f.Resource))
		s.paragraph("  ", plain, f.Summary)
		s.block("  - ", plain, strings.Join(objects(f), "\n"))
		if len(f.Evidence) > 0 {
			s.block("  ", faint, "From "+f.Source+":")
			s.block("  | ", faint, strings.Join(f.Evidence, "\n"))
		}
		if advice, commands := splitFix(f.Fix); advice != "" {
			s.paragraph("  ", plain, "Fix: "+advice)
			s.block("    ", cyan, commands)
		}
		s.print()
	}
}

// objects lists a finding's objects, unless its own words name them all.
func objects(f api.Finding) []string {
	if f.Source == "" && !slices.ContainsFunc(f.Objects, func(o string) bool { return !strings.Contains(f.Summary+f.Fix, o) }) {
		return nil
	}
	shown := slices.Clone(f.Objects[:min(len(f.Objects), objectsShown)])
	if more := len(f.Objects) - len(shown) + f.ObjectsOmitted; more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return shown
}

// splitFix parts a fix into advice, which may be wrapped, and the commands or SQL after it, which may not.
func splitFix(text string) (advice, commands string) {
	if strings.TrimSuffix(text, ".") == "Nothing" {
		return "", ""
	}
	advice, commands, _ = strings.Cut(text, "\n")
	if before, command, found := strings.Cut(advice, ": aws "); found {
		return before + ":", "aws " + command + "\n" + commands
	}
	return advice, commands
}

// Ending prints how a run ended. Findings that were shown with the plan are not repeated.
func (s *Screen) Ending(r api.Result, shown api.Findings) {
	s.Findings(r.Findings.Without(shown))
	if r.Outcome == api.Unfinished && len(r.Members) > 0 {
		s.printTable(memberRows(r.Members))
		s.print()
	}
	for _, section := range leftovers(r) {
		s.paragraph("", bold, section.title+":")
		for _, line := range section.lines {
			if section.prose {
				s.paragraph("  ", plain, line)
			} else {
				s.block("  ", plain, line)
			}
		}
		s.print()
	}

	headline := s.paint(outcomeStyle(r.Outcome), strings.ToUpper(string(r.Outcome)))
	if took := r.FinishedAt.Sub(r.StartedAt); took >= time.Minute {
		headline += " " + s.paint(faint, "after "+took.Round(time.Second).String())
	}
	if r.Outcome == api.Planned {
		headline += " " + s.paint(faint, "planId "+r.PlanID)
	}
	s.print(headline)
	// The summary ends with the first blocker for those who see nothing else. Here it stands just above.
	summary := r.Summary
	if r.Findings.Blocked() {
		summary = strings.TrimSuffix(summary, r.Findings[0].Summary)
	}
	s.paragraph("", plain, summary)
	s.paragraph("", plain, outage(r))
	if r.WayBack != nil { // it ends with a command to copy
		s.block("", plain, r.WayBack.Summary)
	}
}

// outage sets a run's outage beside that of the upgrade in place, where one was measured on a copy or on green.
func outage(r api.Result) string {
	here, inPlace := time.Duration(r.Outage.Seconds)*time.Second, time.Duration(r.Outage.InPlaceSeconds)*time.Second
	switched := slices.ContainsFunc(r.Steps, func(step api.Step) bool { return step.Action == api.SwitchOver })
	switch {
	case r.Outcome == api.Reverted:
		return fmt.Sprintf("Outage: at most %s.", here)
	case switched && here > 0 && inPlace > 0:
		return fmt.Sprintf("Outage: at most %s, for the switchover. In place it would have been about %s.", here, inPlace)
	case switched && here > 0:
		return fmt.Sprintf("Outage: at most %s, for the switchover.", here)
	case here > 0 && inPlace > 0:
		return fmt.Sprintf("Outage: about %s, in place. The copy's was %s.", here, inPlace)
	case inPlace > 0:
		return fmt.Sprintf("Outage: none. In place it would be about %s.", inPlace)
	case r.Rehearsal != nil && !r.Rehearsal.Passed && r.Outcome == api.Refused:
		return "Outage: none. Only the copy was touched."
	}
	return ""
}

func outcomeStyle(outcome api.Outcome) lipgloss.Style {
	switch {
	case outcome.Succeeded():
		return green
	case outcome == Running:
		return yellow
	}
	return red
}

// A section is a titled list: of sentences if it is prose, and otherwise of lines to copy.
type section struct {
	title string
	lines []string
	prose bool
}

// leftovers returns what a run leaves to the database's owner.
func leftovers(r api.Result) []section {
	created := section{title: "Created, and kept until you delete it"}
	for _, thing := range r.Created {
		created.lines = append(created.lines, cmp.Or(thing.Remove, fmt.Sprintf("# The database needs the %s %s in %s.", thing.Kind, thing.Name, thing.Region)))
	}
	sections := []section{created}
	if r.HandBack != nil {
		if oldBlue := r.WayBack != nil && (r.WayBack.Kind == api.ByReplication || r.WayBack.Kind == api.ByOldBlue); r.Restore != nil && !oldBlue {
			sections = append(sections, section{title: "To go back, as a new database and without the writes since the snapshot", lines: r.Restore.Commands})
		}
		commit := section{title: "Update these values in Terraform. Otherwise its next apply will try to downgrade (--json also has them for CloudFormation)"}
		if r.Outcome == api.Reverted {
			commit.title = strings.Replace(commit.title, "try to downgrade", "upgrade it again", 1)
		}
		for _, d := range r.HandBack.Terraform {
			for _, name := range slices.Sorted(maps.Keys(d.Values)) {
				commit.lines = append(commit.lines, fmt.Sprintf("%s %s: %s = %q", d.Type, d.Resource, name, d.Values[name]))
			}
		}
		sections = append(sections, commit, section{title: "Still to do", lines: r.HandBack.ToDo, prose: true})
	}
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.lines) == 0 })
}

func memberRows(members []database.Member) [][]cell {
	rows := make([][]cell, len(members))
	for i, m := range members {
		rows[i] = []cell{{bold, m.ID}, {faint, m.Region}, {plain, string(m.Role)}, {plain, m.Lowest()}, {plain, status(m)}}
	}
	return rows
}

// status is the member's, or that of an instance that it is waiting for.
func status(m database.Member) string {
	if n, unready := m.Unready(); unready && n.ARN != m.ARN {
		return n.ID + " " + n.Status
	}
	return m.Status
}
