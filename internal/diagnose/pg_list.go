package diagnose

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// listLayouts are the shapes of a list's lines. The first that matches wins.
var listLayouts = []struct {
	pattern *regexp.Regexp
	// cause is set where only one check writes this shape.
	cause *cause
	kind  string
}{
	{pattern: regexp.MustCompile(`^[Cc]ould not load library "(?P<object>.+?)"(?::|$)`), cause: missingLibrary},
	{pattern: regexp.MustCompile(`^The slot "(?P<object>.+)" `), cause: unconsumedSlots},
	{pattern: regexp.MustCompile(`^The .* database:"(?P<database>.*)" subscription:"(?P<object>.*?)"(?: schema:|$)`), cause: invalidSubscriptions},
	{pattern: regexp.MustCompile(`^The .* schema:"(?P<object>.*" relation:".*)"$`), cause: invalidSubscriptions},
	{pattern: regexp.MustCompile(`^ALTER EXTENSION "(?P<object>.+)" UPDATE;`), cause: outdatedExtensions},
	{pattern: regexp.MustCompile(`^REINDEX INDEX (?P<object>.+);`)},
	{pattern: regexp.MustCompile(`^(?P<object>pg_.*) \(oid=\d+\)$`), cause: prefixedRoles},
	{pattern: regexp.MustCompile(`^\s+\(oid=\d+\) (?P<object>.+) \((?P<detail>.+), NONE\)$`), cause: postfixOperators},
	{pattern: regexp.MustCompile(`^\s+aggregate: (?P<object>.+)`), cause: polymorphicFunctions, kind: "aggregate"},
	{pattern: regexp.MustCompile(`^\s+operator: (?P<object>.+)`), cause: polymorphicFunctions, kind: "operator"},
	{pattern: regexp.MustCompile(`^(?:  |\t)?(?:\(oid=\d+\) )?(?P<object>.+)`)},
}

// A pgListParser reads an objectList: mostly "In database: NAME", then one object a line.
type pgListParser struct {
	lines   []string
	omitted int
}

func (*pgListParser) opens(line []byte) bool {
	return isDatabaseHeading(line) ||
		hasPrefix(line, `could not load library "`, `Could not load library "`, `The slot "`, "The replication origin is missing", "The table sync state ") ||
		hasPrefix(line, `ALTER EXTENSION "`) && hasSuffix(line, `" UPDATE;`) || hasPrefix(line, `REINDEX INDEX "`) ||
		hasPrefix(line, "pg_") && hasSuffix(line, ")") && contains(line, " (oid=")
}

func isDatabaseHeading(line []byte) bool {
	return hasPrefix(line, "In database: ", "Database: ")
}

func (p *pgListParser) read(line []byte) {
	switch {
	case len(bytes.TrimSpace(line)) == 0 || hasPrefix(line, "[Your log message was truncated"):
	case len(p.lines) < maxObjectsKept:
		p.lines = append(p.lines, keep(line))
	case !isDatabaseHeading(line) && !hasPrefix(line, `\connect `):
		p.omitted++
	}
}

func (p *pgListParser) finish(d *Diagnosis, source string) bool {
	list := objectList{source: source, name: listName(source), evidence: p.lines[:min(len(p.lines), maxEvidence)]}
	database, started := "", false
	var objects []object
	for _, line := range p.lines {
		started = started || p.opens([]byte(line)) || strings.HasPrefix(line, `\connect `)
		if name, ok := cutHeading(line); ok {
			database = name
			if list.cause == missingLibrary && len(objects) > 0 { // here the databases follow their library
				objects = append(objects, object{name: objects[len(objects)-1].name, database: name})
			}
		} else if started {
			objects = append(objects, list.parse(line, database)...)
		}
	}
	list.objects.add(objects...)
	list.objects.omitted += p.omitted
	list.cause = cmp.Or(postgresCauses.forList(list.name), list.cause)
	// "Database: x" alone could head anything, but pg_upgrade always qualifies the names under it.
	if list.cause == nil && !slices.ContainsFunc(objects, func(o object) bool { return strings.Contains(o.name, ".") }) {
		return false
	}
	d.lists = append(d.lists, list)
	return true
}

func cutHeading(line string) (database string, ok bool) {
	if name, ok := strings.CutPrefix(line, `\connect `); ok {
		if m := connectionString.FindStringSubmatch(name); m != nil {
			name = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `""`, `"`).Replace(m[1])
		}
		return name, true
	}
	if !isDatabaseHeading([]byte(line)) {
		return "", false
	}
	_, database, _ = strings.Cut(line, ": ")
	return database, true
}

var connectionString = regexp.MustCompile(`"dbname='(.*)'"$`)

// parse returns the objects on one line, and notes what its layout says about the cause.
func (l *objectList) parse(line, database string) []object {
	var objects []object
	for _, layout := range listLayouts {
		if layout.cause == nil && (len(objects) > 0 || l.cause == missingLibrary) {
			break
		}
		for _, o := range captures(layout.pattern, line) {
			l.cause, o.kind = cmp.Or(layout.cause, l.cause), layout.kind
			if layout.cause != missingLibrary {
				o.database = cmp.Or(o.database, database)
			}
			o.name = strings.Replace(o.name, `" relation:"`, ".", 1)
			if strings.HasPrefix(line, "REINDEX ") {
				o.path = splitQuoted(o.name)
				o.name = strings.Join(o.path, ".")
			}
			objects = append(objects, o)
		}
		if len(objects) > 0 && layout.cause != invalidSubscriptions {
			break
		}
	}
	return objects
}
