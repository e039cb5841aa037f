package diagnose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

const (
	// maxFindingsSize keeps the findings, as JSON, well inside Step Functions' 256 KB of state.
	maxFindingsSize = 48 << 10
	maxObjectsShown = 200
	maxStatements   = 25
	maxQuoteLength  = 400
	maxDatabases    = 5
)

// render writes the findings, with fewer objects each until all of them fit.
func render(observations []observation) api.Findings {
	for room := maxObjectsShown; ; room /= 2 {
		findings := api.Findings{}
		for _, o := range observations {
			findings = append(findings, o.finding(room))
		}
		if encoded, err := json.Marshal(findings); err != nil || len(encoded) <= maxFindingsSize || room == 1 {
			findings.Sort()
			return findings
		}
	}
}

// finding shows at most room objects, statements and lines of evidence.
func (o observation) finding(room int) api.Finding {
	c := o.cause
	if c == nil {
		c = unknownFailure
		if o.severity != api.Blocker {
			c = unknownWarning
		}
	}
	f := api.Finding{
		Code:     c.code,
		Severity: o.severity,
		Resource: printable(o.resource),
		Summary:  o.summary(c),
		Fix:      o.fix(c, min(room, maxStatements)),
		Source:   excerpt(o.source, maxQuoteLength),
	}
	names := distinct(o.objects.items, func(item object) string { return excerpt(item.name, maxNameLength) })
	f.Objects = names[:min(len(names), room)]
	f.ObjectsOmitted = len(names) - len(f.Objects) + o.objects.omitted
	for _, line := range o.evidence[:min(len(o.evidence), room)] {
		f.Evidence = append(f.Evidence, excerpt(line, maxQuoteLength))
	}
	return f
}

func (o observation) summary(c *cause) string {
	s := c.summary
	switch {
	case o.cause == nil && o.severity == api.Blocker:
		s = "The upgrade failed on: " + sentence(o.headline)
	case o.cause == nil:
		s = "The upgrade's checks noted: " + sentence(o.headline)
	case o.severity != api.Blocker && !c.advisory && o.foreseen:
		s = "This may not stop the upgrade, but look into it. " + s
	case o.severity != api.Blocker && !c.advisory:
		s += " This does not stop the upgrade."
	}
	databases := distinct(o.objects.items, func(item object) string { return excerpt(item.database, maxQuoteLength/2) })
	switch n := len(databases); {
	case n == 0:
		return s
	case n == 1:
		return s + " Database: " + databases[0] + "."
	case n > maxDatabases:
		databases = append(databases[:maxDatabases], fmt.Sprintf("and %d more", n-maxDatabases))
	}
	return s + " Databases: " + strings.Join(databases, ", ") + "."
}

func (o observation) fix(c *cause, statements int) string {
	fix := c.fix
	if o.advice != "" {
		fix = sentence(o.advice) + " " + fix
	}
	if o.cause == nil && o.source != eventSource {
		fix += " The file to read is " + excerpt(cmp.Or(o.source, "this log"), maxQuoteLength) + "."
	}
	if sql := script(c, o.objects, statements); sql != "" {
		fix += "\n\n" + sql
	}
	return fix
}

// sentence makes a piece of a log fit to stand in a summary or a fix.
func sentence(s string) string {
	return strings.TrimRight(excerpt(squeeze(s), maxQuoteLength), ".: ") + "."
}

// distinct returns the objects' values that are not empty, each once. It never returns nil.
func distinct(objects []object, value func(object) string) []string {
	values := []string{}
	for _, o := range objects {
		if v := value(o); v != "" && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	return values
}
