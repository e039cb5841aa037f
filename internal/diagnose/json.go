package diagnose

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// maxDepth is above the nesting of any document that jsonParser knows.
const maxDepth = 8

// A jsonRecord is an object being read: a check, one of its problems, or an event.
type jsonRecord struct {
	check  mysqlCheck
	status string
	listed bool // it has detectedProblems
	level  api.Severity
	// dbObject and description are as written: a log may hold millions, and few are kept.
	dbObject, description []byte
	event                 database.Event
}

// A jsonParser reads Aurora MySQL's upgrade-prechecks.log and the output of describe-events.
// It tells objects apart by their members and not by their place, so any fragment will do.
type jsonParser struct {
	tokens jsonTokens
	// stack[depth] is the innermost object; stack[0] takes the members of one whose start is missing.
	stack   [maxDepth]jsonRecord
	depth   int
	tooDeep int

	checks     checkList
	events     sample[database.Event]
	recognised bool
	// begun and totalled say whether the start and the end of a precheck log were seen.
	begun, totalled bool
	errorCount      int
}

func (*jsonParser) opens(line []byte) bool {
	return hasPrefix(line, "{", "[{") || string(line) == "[" || startsMember(line)
}

func (p *jsonParser) read(line []byte) {
	line = trimIndent(line)
	p.tokens.newLine(line, p)
	p.tokens.scan(line, p)
}

func (p *jsonParser) openObject() {
	if p.depth == maxDepth-1 {
		p.tooDeep++
		return
	}
	p.depth++
}

func (p *jsonParser) member(key, value []byte) {
	switch r := &p.stack[p.depth]; string(key) {
	case "id":
		r.check.id = unescape(value)
	case "title":
		r.check.title = unescape(value)
	case "description":
		r.description = append(r.description[:0], value...)
	case "status":
		r.status = string(value)
	case "detectedProblems":
		r.listed, p.recognised = true, true
	case "level":
		r.level = cmp.Or(levelOf(value), api.Warning)
	case "dbObject":
		r.dbObject, p.recognised = append(r.dbObject[:0], value...), true
	case "checksPerformed", "auroraServerVersion":
		p.begun, p.recognised = true, true
	case "errorCount":
		p.errorCount, _ = strconv.Atoi(string(bytes.TrimSpace(value)))
		p.totalled = true
	case "noticeCount":
		p.recognised = p.recognised || p.totalled
	case "Events":
		p.recognised = true
	case "Message":
		r.event.Message = unescape(value)
	case "SourceIdentifier":
		r.event.Source, p.recognised = unescape(value), true
	case "Date":
		r.event.Time, _ = time.Parse(time.RFC3339, string(value)) // without a time, the file's order stands
	}
}

func (p *jsonParser) closeObject() { p.close(false) }

// close files the innermost object. It is cut if the file ended inside it.
func (p *jsonParser) close(cut bool) {
	if p.tooDeep > 0 {
		p.tooDeep--
		return
	}
	r := &p.stack[p.depth]
	p.depth = max(0, p.depth-1)
	parent := &p.stack[p.depth]
	var orphaned mysqlCheck
	switch {
	case r.event.Message != "":
		p.events.add(r.event)
	case r.level != "" && r == parent: // its check, whose start is missing, takes its place
		orphaned = r.check
		orphaned.addProblem(r.level, r.dbObject, r.description, unescape)
	case r.level != "":
		parent.check.addProblem(r.level, r.dbObject, r.description, unescape)
	case len(r.check.problems) > 0 || r.check.id != "" && r.check.title != "":
		p.closeCheck(r, cut)
	}
	*r = jsonRecord{check: orphaned, dbObject: r.dbObject[:0], description: r.description[:0]}
}

func (p *jsonParser) closeCheck(r *jsonRecord, cut bool) {
	switch level := levelOf(r.description); {
	case len(r.check.problems) > 0:
	case strings.EqualFold(r.status, "ERROR"):
		r.check.died, p.recognised = true, true
	case level != "" && (cut || !r.listed && r.status == ""):
		// A check cut off before its problems, or one left to the reader, has only its description's level.
		r.check.addProblem(level, nil, r.description, unescape)
		p.recognised = true
	default:
		return
	}
	r.check.description = unescape(r.description)
	p.checks.add(r.check)
}

func (p *jsonParser) finish(d *Diagnosis, source string) bool {
	if p.tokens.inString && !p.tokens.closing && string(p.tokens.key) == "dbObject" {
		p.tokens.hasKey = false // half a name would blame the wrong object
	}
	p.tokens.endToken(p)
	p.tooDeep = 0
	for range p.depth + 2 { // the last one files the problems of a check whose start is missing
		p.close(true)
	}
	events := p.events.items()
	for _, e := range events {
		p.recognised = p.recognised || IsFailure(e)
	}
	if !p.recognised {
		return false
	}
	d.readEvents(events, source)
	d.addChecks(p.checks.checks, source, p.errorCount)
	if p.begun && !p.totalled {
		d.add(incomplete(source))
	}
	return true
}
