package diagnose

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// A mysqlCheck is one of MySQL's prechecks that found something, from either of their logs.
type mysqlCheck struct {
	id, title, description string
	// died is set if the check itself failed to run.
	died     bool
	problems []problemGroup
}

// A problemGroup holds a check's problems of one level, which is empty if the log gives none.
type problemGroup struct {
	level   api.Severity
	count   int
	objects objectSet
	// descriptions are those of the first problems, and evidence the same with their objects.
	descriptions, evidence []string
}

// levelOf reads the level at the start of a text, as in "Error" or "Warning: ...".
func levelOf(text []byte) api.Severity {
	word, _, _ := bytes.Cut(text[:min(len(text), len("warning:"))], []byte(":"))
	switch string(word) {
	case "Error", "ERROR", "error":
		return api.Blocker
	case "Warning", "WARNING", "warning":
		return api.Warning
	case "Notice", "NOTICE", "notice":
		return api.Info
	default:
		return ""
	}
}

func (c *mysqlCheck) group(level api.Severity) *problemGroup {
	for i := range c.problems {
		if c.problems[i].level == level {
			return &c.problems[i]
		}
	}
	c.problems = append(c.problems, problemGroup{level: level})
	return &c.problems[len(c.problems)-1]
}

// addProblem decodes the name and the description only while there is room for them.
func (c *mysqlCheck) addProblem(level api.Severity, rawName, rawDescription []byte, decode func([]byte) string) {
	g := c.group(level)
	if g.count++; g.objects.full() {
		g.objects.omitted++
		return
	}
	name := decode(rawName)
	if name == "all" { // the server as a whole
		name = ""
	}
	g.objects.add(object{name: name[:min(len(name), maxNameLength)]})
	if len(g.evidence) < maxEvidence {
		description := decode(rawDescription)
		g.descriptions = append(g.descriptions, description)
		g.evidence = append(g.evidence, strings.TrimPrefix(name+": "+description, ": "))
	}
}

// cause trusts the id most and the descriptions least, as they mention other subjects in passing.
func (c *mysqlCheck) cause(g problemGroup) *cause {
	if c.id != "" || c.title != "" {
		return mysqlCauses.match(c.id, c.title)
	}
	return mysqlCauses.match(append([]string{c.description}, g.descriptions...)...)
}

// A checkList holds a bounded number of checks, with room kept for those that block.
type checkList struct {
	checks  []mysqlCheck
	objects int
}

func (l *checkList) add(c mysqlCheck) {
	const maxChecks, maxObjects = 200, 10 * maxObjectsKept
	room := 1
	for _, g := range c.problems {
		if g.level == api.Blocker || g.level == "" {
			room = 2
		}
	}
	if len(l.checks) >= room*maxChecks {
		return
	}
	for i := range c.problems {
		set := &c.problems[i].objects
		if l.objects >= room*maxObjects && len(set.items) > maxEvidence {
			*set = objectSet{items: append([]object(nil), set.items[:maxEvidence]...), omitted: set.omitted + len(set.items) - maxEvidence}
		}
		l.objects += len(set.items)
	}
	l.checks = append(l.checks, c)
}

// addChecks reports the checks. errorCount is the log's own total, which a cut log may not account for.
func (d *Diagnosis) addChecks(checks []mysqlCheck, source string, errorCount int) {
	for _, c := range checks {
		heading := strings.Trim(c.id+": "+c.title, ": ")
		if c.died {
			d.add(observe(precheckDied, source, "", heading, c.description))
		}
		for _, g := range c.problems {
			o := observe(c.cause(g), source, cmp.Or(c.title, c.id, c.description, g.descriptions[0]), heading)
			o.severity = cmp.Or(g.level, api.Warning)
			o.quote(g.evidence...)
			o.objects = g.objects
			if len(o.objects.items) == 0 { // some checks name their objects only in passing
				for _, description := range g.descriptions {
					o.capture(description, "")
					o.objects.add(mysqlObjects(description)...)
				}
			}
			if o.cause == nil {
				if c.title != "" && c.id != "" {
					o.headline += " (" + c.id + ")"
				}
				if advice := cmp.Or(c.description, g.descriptions[0]); advice != "" {
					o.advice = "The check says: " + advice
				}
			}
			d.add(o)
		}
	}
	if errorCount > 0 {
		o := observe(precheckFailed, source, "", fmt.Sprintf("Errors: %d", errorCount))
		o.weight = logPointer
		d.add(o)
	}
}
