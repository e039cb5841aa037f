package diagnose

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// A prePatchParser reads PrePatchCompatibility.log: numbered sections with "object - problem"
// lines, then totals. Sections have no level, so it is worked out from the cause and the totals.
type prePatchParser struct {
	checks  checkList
	section mysqlCheck
	// level is the one that the section's description starts with, if any.
	level api.Severity
	// clean is set for a section that found nothing, or could not look.
	clean bool
	// wrapping is set while a line may continue the last problem.
	wrapping   bool
	recognised bool
	totalled   bool
	errorCount int
}

func (*prePatchParser) opens(line []byte) bool {
	return sectionTitle(line) != nil || hasPrefix(line, "Executing Compatibility Checks", "No issues found", "Database Objects Affected:")
}

// sectionTitle returns the title of a line like "12) Title", or nil.
func sectionTitle(line []byte) []byte {
	digits := 0
	for digits < len(line) && isDigit(line[digits]) {
		digits++
	}
	if digits == 0 || digits > 3 || !hasPrefix(line[digits:], ") ") {
		return nil
	}
	return line[digits+2:]
}

func (p *prePatchParser) read(line []byte) {
	line = bytes.TrimSpace(line)
	wrapping := p.wrapping
	p.wrapping = false
	switch title := sectionTitle(line); {
	case title != nil:
		p.endSection()
		p.section.title = keep(title)
	case hasPrefix(line, "Executing Compatibility Checks"): // RDS may append one attempt to another
		*p = prePatchParser{recognised: true}
	case hasPrefix(line, "Errors:"):
		p.endSection()
		count, err := strconv.Atoi(string(bytes.TrimSpace(line[len("Errors:"):])))
		p.errorCount, p.totalled = count, err == nil
	case hasPrefix(line, "Database Objects Affected:"):
		p.recognised = true
	case hasPrefix(line, "No issues found", "To run this check requires"):
		p.clean, p.recognised = true, true
	case len(line) == 0 || p.section.title == "" || hasPrefix(line, "More Information", "More information", "http", "---"):
	default:
		p.readBody(line, wrapping)
	}
}

func (p *prePatchParser) readBody(line []byte, wrapping bool) {
	const maxSpacesInName = 3
	name, problem, found := bytes.Cut(line, []byte(" - "))
	switch {
	case found && bytes.Count(name, []byte(" ")) <= maxSpacesInName:
		p.section.addProblem(cmp.Or(levelOf(problem), p.level), name, problem, keep)
		p.wrapping = true
	case wrapping:
		if g := &p.section.problems[len(p.section.problems)-1]; g.count <= maxEvidence && len(g.evidence[g.count-1]) < maxKept {
			g.evidence[g.count-1] += " " + keep(line)
		}
		p.wrapping = true
	case len(p.section.description) < maxKept:
		p.level = cmp.Or(p.level, levelOf(line))
		p.section.description = strings.TrimSpace(p.section.description + " " + keep(line))
	}
}

func (p *prePatchParser) endSection() {
	s := p.section
	if len(s.problems) == 0 && s.description != "" && !p.clean {
		s.addProblem(p.level, nil, []byte(s.description), keep)
	}
	if len(s.problems) > 0 {
		p.checks.add(s)
	}
	p.section, p.level, p.clean = mysqlCheck{}, "", false
}

var (
	soundsFatal = anyOf(`\berror\b`, `\bmust\b`, `(?:n't|not) (?:allowed|supported)`, `corrupt`, `(?:before|retry) (?:the )?upgrad`, `needs? to be`)
	soundsMild  = anyOf(`deprecated`, `recommended`, `\bwarning\b`, `will be (?:cleared|removed)`, `consider`)
	// harmlessHere are causes that stop a server, but of which the prechecks only give notice.
	harmlessHere = anyOf(`obsolete .*sql_mode`)
)

func (p *prePatchParser) finish(d *Diagnosis, source string) bool {
	p.endSection()
	p.recognised = p.recognised || strings.Contains(baseName(source), "prepatch")
	unexplained := p.errorCount
	var undecided []*problemGroup
	for _, c := range p.checks.checks {
		for i := range c.problems {
			g := &c.problems[i]
			known := c.cause(*g)
			text := c.title + " " + c.description + " " + strings.Join(g.evidence, " ")
			p.recognised = p.recognised || known != nil || len(g.objects.items) > 0 && strings.Contains(strings.ToLower(text), "upgrad")
			switch {
			case p.totalled && p.errorCount == 0 && g.level != api.Info:
				g.level = api.Warning
			case g.level != "":
			case known != nil && known.advisory || harmlessHere.MatchString(c.title):
				g.level = api.Warning
			case known != nil && known != tableNeedsRepair:
				g.level = api.Blocker
			case p.totalled:
				undecided = append(undecided, g)
			case soundsMild.MatchString(text) && !soundsFatal.MatchString(text):
				g.level = api.Warning
			default:
				g.level = api.Blocker
			}
			if g.level == api.Blocker {
				unexplained -= g.count
			}
		}
	}
	assignErrors(undecided, unexplained)
	if p.recognised {
		d.addChecks(p.checks.checks, source, p.errorCount)
	}
	return p.recognised
}

// assignErrors blames the sections of unknown level for the errors that the others leave over:
// first those that sound fatal, then the rest.
func assignErrors(groups []*problemGroup, count int) {
	for _, fatalOnly := range []bool{true, false} {
		left := count
		for _, g := range groups {
			if left > 0 && g.level == "" && (!fatalOnly || soundsFatal.MatchString(strings.Join(g.evidence, " "))) {
				g.level = api.Blocker
				count -= g.count
			}
		}
	}
}
