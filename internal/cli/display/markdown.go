package display

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

// Markdown prints a plan or a result for a pull request or a job summary.
func (s *Screen) Markdown(r api.Result) {
	var m markdown
	m.line("## stepup: %s %s\n\n%s\n", r.Database, string(r.Outcome), r.Summary)
	if r.WayBack != nil {
		m.line("%s\n", r.WayBack.Summary)
	}
	if r.Engine != "" {
		m.line("%s %s, %s\n", r.Engine, kindName(r.Kind), route(r))
	}
	if len(r.Steps) > 0 {
		m.line("| Step | Region | Outage | Status |\n| --- | --- | --- | --- |")
		for _, step := range r.Steps {
			outage, status := "", string(step.Status)
			if step.Outage {
				outage = "yes"
			}
			if took := step.FinishedAt.Sub(step.StartedAt); !step.StartedAt.IsZero() && took > 0 {
				status += " after " + took.Round(time.Second).String()
			}
			m.line("| %s | %s | %s | %s |", step.Summary, step.Member.Region, outage, status)
		}
		m.line("")
	}
	if line := outage(r); line != "" {
		m.line("%s\n", line)
	}
	m.findings(r.Findings)
	for _, section := range leftovers(r) {
		m.line("### %s\n", section.title)
		if section.prose {
			for _, text := range section.lines {
				m.line("- %s", text)
			}
			m.line("")
		} else {
			m.code(section.lines...)
		}
	}
	if r.Outcome == api.Planned {
		m.line("planId: %s", r.PlanID)
	}
	s.Line(strings.TrimSpace(m.String()))
}

// MarkdownFindings prints findings that belong to no run.
func (s *Screen) MarkdownFindings(findings api.Findings) {
	var m markdown
	m.findings(findings)
	s.Line(m.String())
}

type markdown struct{ strings.Builder }

// Names and log lines are other people's text. It must not become markup, a link or a mention.
var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|#~&!$]|://|\\bwww\\.")
	listItem  = regexp.MustCompile(`^(\d*)([-+.)])([ -]|$)`)
	backticks = regexp.MustCompile("`+")
)

// line writes markup of our own around texts, which it escapes.
func (m *markdown) line(format string, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		text = markup.ReplaceAllStringFunc(strings.Join(strings.Fields(printable(text)), " "), func(match string) string {
			return match[:len(match)-1] + `\` + match[len(match)-1:]
		})
		escaped[i] = strings.ReplaceAll(listItem.ReplaceAllString(text, `$1\$2$3`), "@", "@&#8203;")
	}
	fmt.Fprintf(m, format+"\n", escaped...)
}

// code writes lines as they are, inside a fence that none of them can close.
func (m *markdown) code(lines ...string) {
	text, fence := strings.TrimSpace(printable(strings.Join(lines, "\n"))), "```"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if text != "" {
		fmt.Fprintf(m, "%s\n%s\n%[1]s\n\n", fence, text)
	}
}

func (m *markdown) findings(findings api.Findings) {
	for _, f := range findings {
		m.line("### %s: %s\n\n**%s**: %s\n", string(f.Severity), string(f.Code), cmp.Or(f.Resource, f.Source, "stepup"), f.Summary)
		m.code(objects(f)...)
		m.code(f.Evidence...)
		if advice, commands := splitFix(f.Fix); advice != "" {
			m.line("**Fix:** %s\n", advice)
			m.code(commands)
		}
	}
}
