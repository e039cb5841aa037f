package diagnose

import (
	"bytes"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// A parser reads one format. Its opens and read methods see every line of a huge file, so they
// compare prefixes and keep a bounded amount; regular expressions wait for finish.
type parser interface {
	// opens reports whether the line is a mark of this format.
	opens(line []byte) bool
	read(line []byte)
	// finish adds what was read to d, and reports whether it was this format after all.
	finish(d *Diagnosis, source string) bool
}

// A format makes the parser for one kind of log.
type format struct {
	parser func() parser
	// loose formats have marks that other logs quote, so they never interrupt another format.
	loose bool
}

var formats = []format{
	{parser: func() parser { return new(pgServerParser) }},
	{parser: func() parser { return new(mysqlErrorParser) }},
	{parser: func() parser { return new(pgToolParser) }},
	{parser: func() parser { return new(pgInternalParser) }},
	{parser: func() parser { return new(pgListParser) }},
	{parser: func() parser { return new(pgPrecheckParser) }},
	{parser: func() parser { return new(jsonParser) }},
	{parser: func() parser { return new(prePatchParser) }},
	{parser: func() parser { return new(eventParser) }, loose: true},
}

// lookBehind is how many lines are kept while no format has shown itself.
const lookBehind = 64

// A scanner hands each line of one file to the parser whose mark it saw last, so a fragment or
// several logs pasted together read like whole files.
type scanner struct {
	name    string
	parsers []parser
	used    []bool
	current parser
	// indent is the margin of a pasted log.
	indent []byte
	// unclaimed holds the lines before the first mark, which belong to the format that follows.
	unclaimed lineRing
	// newRun is set by pg_upgrade's banner: it appends to its logs, and only the last run counts.
	newRun bool
}

func newScanner(name string) *scanner {
	s := &scanner{name: name, used: make([]bool, len(formats)), unclaimed: lineRing{size: lookBehind}}
	for _, f := range formats {
		s.parsers = append(s.parsers, f.parser())
	}
	return s
}

func (s *scanner) line(line []byte) {
	line = stripColour(line)
	text := trimIndent(line)
	if hasPrefix(text, "pg_upgrade run on ") {
		s.current, s.newRun = nil, true
		s.unclaimed.reset()
		return
	}
	if s.current == nil {
		if !s.choose(text) {
			s.unclaimed.add(line)
			return
		}
		s.indent = bytes.Clone(line[:len(line)-len(text)])
		for _, earlier := range s.unclaimed.lines() {
			s.current.read(bytes.TrimPrefix([]byte(earlier), s.indent))
		}
		s.current.read(text)
		return
	}
	line = bytes.TrimPrefix(line, s.indent)
	if len(text) > 0 && len(text) == len(line) && !s.current.opens(line) {
		s.choose(line)
	}
	s.current.read(line)
}

// overflow matters only to JSON. In the other formats, the start of a line says all that is needed.
func (s *scanner) overflow(text []byte) {
	if p, ok := s.current.(*jsonParser); ok {
		p.tokens.scan(text, p)
	}
}

// choose switches to the format that the line marks, if any.
func (s *scanner) choose(line []byte) bool {
	for i, p := range s.parsers {
		if p == s.current || formats[i].loose && s.current != nil || !p.opens(line) {
			continue
		}
		if s.newRun {
			s.parsers[i], s.newRun = formats[i].parser(), false
		}
		s.current, s.used[i] = s.parsers[i], true
		return true
	}
	return false
}

func (s *scanner) finish(d *Diagnosis) (recognised bool) {
	for i, p := range s.parsers {
		if s.used[i] && p.finish(d, s.name) {
			recognised = true
		}
	}
	return recognised || s.finishUnmarked(d) || s.newRun
}

// finishUnmarked deals with the files that have no mark of their own: pg_upgrade's lists of bare
// names, and upgradeFailure.log, whose layout AWS does not document.
func (s *scanner) finishUnmarked(d *Diagnosis) bool {
	lines := s.unclaimed.lines()
	switch {
	case len(lines) == 0 || s.current != nil:
		return false
	case isFailureLog(s.name):
		text := strings.Join(lines, " ")
		o := observe(mysqlCauses.match(text), s.name, lines[0], lines...)
		o.capture(text, "")
		d.add(o)
		return true
	default:
		return d.addBareList(s.name, lines, s.unclaimed.dropped())
	}
}

// isFailureLog reports whether the name is that of the file which RDS writes only after a rollback.
func isFailureLog(name string) bool {
	return strings.Contains(baseName(name), "upgradefailure")
}

// incomplete is the warning for a log that stops before its verdict.
func incomplete(source string, evidence ...string) observation {
	o := observe(logIncomplete, source, "", evidence...)
	o.severity = api.Warning
	return o
}
