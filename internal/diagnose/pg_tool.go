package diagnose

import (
	"bytes"
	"regexp"
	"strings"
)

// A pgToolParser reads the output of pg_dump, pg_restore and psql in pg_upgrade_dump_*.log and
// pg_upgrade_utility.log. They stop at their first error, so any error is the run's failure.
type pgToolParser struct {
	errors sample[pgError]
	open   *pgError
	inSQL  bool
	// creating is pg_restore's last progress line, and entry its account of the object that failed.
	creating []byte
	entry    string
	database string
}

func (*pgToolParser) opens(line []byte) bool {
	return isToolLine(line) || hasPrefix(line, `command: "`) && contains(line, `2>&1`) && !isPgCtl(line)
}

func isToolLine(line []byte) bool {
	return hasPrefix(line, "pg_restore: ", "pg_dump: ", "pg_dumpall: ", "vacuumdb: ", "pg_resetwal: ", "psql:")
}

func (p *pgToolParser) read(line []byte) {
	switch text := trimIndent(line); {
	case isToolLine(line):
		_, message, _ := bytes.Cut(line, []byte(": "))
		p.readMessage(line, message)
	case hasPrefix(line, `command: "`):
		p.open, p.creating = nil, p.creating[:0]
		if _, name, ok := bytes.Cut(line, []byte(" 'dbname=")); ok {
			name, _, _ = bytes.Cut(name, []byte("' >> "))
			p.database = strings.TrimSuffix(strings.TrimPrefix(keep(name), `'"'"'`), `'"'"'`)
		}
	case p.open == nil:
	case hasPrefix(text, "Command was:"):
		p.inSQL = true
		p.open.addSQL(text[len("Command was:"):])
	case p.inSQL:
		p.open.addSQL(text)
	case hasPrefix(text, "DETAIL:", "HINT:", "LINE ", "CONTEXT:"):
		p.open.addDetail(text)
	}
}

// readMessage takes both wordings: "error: ..." from 12, and "[archiver (db)] ..." before.
func (p *pgToolParser) readMessage(line, message []byte) {
	if hasPrefix(message, "creating ") {
		p.open, p.creating = nil, append(p.creating[:0], message[len("creating "):min(len(message), maxKept)]...)
		return
	}
	tagged := hasPrefix(message, "[")
	if tagged {
		_, message, _ = bytes.Cut(message, []byte("] "))
	}
	switch {
	case hasPrefix(message, `connecting to new database "`):
		p.database = strings.TrimSuffix(keep(message[len(`connecting to new database "`):]), `"`)
	case hasPrefix(message, "from TOC entry ", "Error from TOC entry ", "error: from TOC entry "):
		p.entry = keep(line)
	case hasPrefix(message, "Error while ", "error: while ", "warning", "WARNING", "NOTICE", "query was", "error: query was", "The command was"):
	case tagged || hasPrefix(message, "error: ", "fatal: ", "ERROR: ", "FATAL: ", "could not ", "out of memory", "Error message from server", "SQL command failed"):
		p.begin(line, message)
	}
}

func (p *pgToolParser) begin(line, message []byte) {
	e := pgError{line: keep(line), message: keep(bytes.TrimPrefix(message, []byte("error: "))), database: p.database, restoring: string(p.creating)}
	for _, level := range []string{"ERROR: ", "FATAL: "} {
		if _, rest, ok := strings.Cut(e.message, level); ok {
			e.message = strings.TrimSpace(rest)
			break
		}
	}
	if p.entry != "" {
		e.details, p.entry = []string{p.entry}, ""
	}
	p.open, p.inSQL = p.errors.add(e), false
}

// tocEntry is "from TOC entry 216; 1259 16386 VIEW name owner", which lacks the schema.
var tocEntry = regexp.MustCompile(`TOC entry \d+; \d+ \d+ ((?:[A-Z]+ )+)(.+) \S+$`)

func (p *pgToolParser) finish(d *Diagnosis, source string) bool {
	d.add(p.observations(source)...)
	return true
}

func (p *pgToolParser) observations(source string) []observation {
	var observations []observation
	for _, e := range p.errors.items() {
		if len(e.details) > 0 {
			// With parallel jobs, the last progress line may be about another object.
			if m := tocEntry.FindStringSubmatch(e.details[0]); m != nil && !strings.Contains(e.restoring, m[2]) {
				e.restoring = m[1] + m[2]
			}
		}
		observations = append(observations, e.observe(source))
	}
	return observations
}
