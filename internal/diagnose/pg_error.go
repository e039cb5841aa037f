package diagnose

import (
	"regexp"
	"strings"
)

// A pgError is an error of the server, as the server or one of pg_upgrade's tools logged it.
type pgError struct {
	line, message string
	// details are the lines that explain it, such as DETAIL and HINT.
	details  []string
	database string
	// statement is the line of the failed SQL that names its object.
	statement string
	// restoring is pg_restore's account of the object, as in `VIEW "public.v"`.
	restoring string
	// fatal is set where the error ended a session or the server.
	fatal bool
}

const maxDetails = 4

func (e *pgError) addDetail(line []byte) {
	if len(e.details) < maxDetails {
		e.details = append(e.details, keep(line))
	}
}

// addSQL looks for the statement proper among the bookkeeping that a binary upgrade puts first.
func (e *pgError) addSQL(line []byte) {
	if line = trimIndent(line); e.statement == "" && hasPrefix(line, "CREATE ", "ALTER ", "COMMENT ON ", "GRANT ", "REVOKE ", "LOAD '") {
		e.statement = keep(line)
	}
}

const quotedIdentifier = `(?:"[^"]*")+`

var (
	statementObject = regexp.MustCompile(`^(?:CREATE(?: OR REPLACE| UNIQUE| UNLOGGED)?|ALTER|COMMENT ON|(?:GRANT|REVOKE) .*? ON) ([A-Z ]+?)(?: ONLY)? ` +
		`(` + quotedIdentifier + `(?:\.` + quotedIdentifier + `)*)(\.[^\s"]+)?`)
	restoredObject = regexp.MustCompile(`^([A-Z][A-Z ]*[A-Z]) "?(.+?)"?$`)
	identifier     = regexp.MustCompile(quotedIdentifier)
	position       = regexp.MustCompile(` at character \d+$`)
)

// splitQuoted turns "a"."b" into its identifiers.
func splitQuoted(name string) []string {
	var path []string
	for _, quoted := range identifier.FindAllString(name, -1) {
		path = append(path, strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`))
	}
	return path
}

// object returns what the failed statement was creating, if that is known.
func (e *pgError) object() object {
	o := object{database: e.database}
	if m := restoredObject.FindStringSubmatch(e.restoring); m != nil {
		o.kind, o.name = m[1], m[2]
	}
	// The statement delimits the identifiers, but leaves out the schema of an index or a trigger.
	if m := statementObject.FindStringSubmatch(e.statement); m != nil {
		if path := splitQuoted(m[2]); len(path) > 1 || o.name == "" {
			o.kind, o.path, o.name = m[1], path, strings.Join(path, ".")+m[3]
		}
	}
	if o.path == nil && o.kind == "TABLE" {
		o.path = strings.SplitN(o.name, ".", 2)
	}
	return o
}

func (e *pgError) observe(source string) observation {
	if e.database == "template1" { // where pg_upgrade tries libraries and restores roles, whoever uses them
		e.database = ""
	}
	message := position.ReplaceAllString(e.message, "")
	blamed := e.object()
	text := message
	switch library, isLoad := strings.CutPrefix(e.statement, "LOAD '"); {
	case isLoad:
		text = "LOAD: " + strings.TrimRight(library, "';")
	case strings.HasPrefix(e.statement, "GRANT ") || strings.HasPrefix(e.statement, "REVOKE "):
		text = "ACL: " + message
	case blamed.kind != "":
		text = blamed.kind + ": " + message
	case e.fatal:
		text = "START: " + message
	}
	c := postgresCauses.match(text, strings.Join(e.details, " "))
	o := observe(c, source, message, e.line)
	o.quote(e.details...)
	o.quote(e.statement)
	if c == invalidDatabase || c == closedDatabase {
		e.database = "" // the object itself, and no place to run the fix in
	}
	o.capture(text, e.database)
	// When a resource runs out, the statement that happened to be running is not at fault.
	if c != diskFull && c != outOfMemory && (c == nil || !c.symptom) {
		o.objects.add(blamed)
	}
	if c == nil && blamed.name == "" {
		for _, name := range quotedNames(message) {
			name.database = e.database
			o.objects.add(name)
		}
	}
	return o
}
