package diagnose

import (
	"bytes"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// A mysqlRun is one start of the server, up to the point where it is ready or gives up.
type mysqlRun struct {
	version string
	// errors are its [ERROR] lines, and warnings those that it logged about views.
	errors, warnings sample[string]
	upgrading, ready bool
	// aborted is the line with which it gave up.
	aborted string
}

// A mysqlErrorParser reads the server's error log and upgradeFailure.log. An [ERROR] line alone
// proves nothing: what counts is whether the server that logged it went on to be ready.
type mysqlErrorParser struct {
	run mysqlRun
	// failed is the last run that gave up, and upgraded the last that finished an upgrade.
	failed, upgraded mysqlRun
	// lastError is the latest error of a server that is ready.
	lastError []byte
}

func (*mysqlErrorParser) opens(line []byte) bool {
	if !startsWithDate(line) && !hasPrefix(line, "[") {
		return false
	}
	level, _ := splitMySQLLine(line)
	return level != nil
}

// splitMySQLLine splits "TIME THREAD [Level] [MY-000000] [Subsystem] message", where 5.7 has
// neither code nor subsystem. The level is nil for any other line.
func splitMySQLLine(line []byte) (level, message []byte) {
	open := bytes.IndexByte(line[:min(len(line), 64)], '[')
	if open < 0 || !hasPrefix(line[open:], "[ERROR] ", "[Warning] ", "[Note] ", "[System] ") {
		return nil, nil
	}
	level, message, _ = bytes.Cut(line[open+1:], []byte("] "))
	if !hasPrefix(message, "[MY-") {
		// The thread's number tells MySQL 5.7 from the many programs that log "TIME [ERROR]".
		before := bytes.TrimRight(line[:open], " ")
		if time := bytes.TrimRight(before, "0123456789"); len(time) == len(before) || !hasSuffix(time, " ") {
			return nil, nil
		}
		return level, message
	}
	for range 2 {
		if end := bytes.IndexByte(message, ']'); end > 0 && message[0] == '[' {
			message = trimIndent(message[end+1:])
		}
	}
	return level, message
}

func (p *mysqlErrorParser) read(line []byte) {
	level, message := splitMySQLLine(line)
	switch string(level) {
	case "ERROR":
		p.readError(line, message)
	case "Warning", "System", "Note":
		if level[0] == 'W' && p.run.upgrading && !p.run.ready && contains(message, "iew") {
			p.run.warnings.add(keep(line))
		}
		p.readProgress(message)
	default:
		if !p.run.ready && p.run.aborted == "" && contains(line, "mysqld got signal") {
			p.run.aborted = keep(line)
		}
	}
}

func (p *mysqlErrorParser) readError(line, message []byte) {
	givesUp := hasPrefix(message, "Aborting", "Failed to Populate DD", "Data Dictionary initialization failed", "Failed to upgrade server")
	if p.run.ready {
		if !givesUp {
			p.lastError = append(p.lastError[:0], line[:min(len(line), maxKept)]...)
			return
		}
		// A server that refuses its parameters gives up before it logs that it is starting.
		last := string(p.lastError)
		if p.endRun(); last != "" {
			p.run.errors.add(last)
		}
	}
	p.run.errors.add(keep(line))
	if givesUp && p.run.aborted == "" {
		p.run.aborted = keep(line)
	}
}

func (p *mysqlErrorParser) readProgress(message []byte) {
	switch {
	case hasPrefix(message, "Aborted connection", "Access denied", "IP address "):
		// Only a running server has clients, so a rotated log that starts here shows no upgrade.
		p.run.ready = p.run.ready || p.run.aborted == "" && !p.run.upgrading
	case hasPrefix(message, "Starting upgrade of data directory", "Data dictionary upgrading", "Server upgrade from"):
		if p.run.ready || p.run.aborted != "" {
			p.endRun()
		}
		p.run.upgrading = true
	case !hasPrefix(message, "/", "mysqld"):
	case contains(message, " starting as process"):
		p.endRun()
		p.run.version = between(message, "(mysqld ", ")")
	case p.run.ready && contains(message, "Shutdown complete"):
		p.endRun()
	case contains(message, "ready for connections"):
		if p.run.aborted != "" {
			p.endRun()
		}
		p.run.ready = true
		// After a rollback the old version is ready again, which does not undo the failure.
		if p.run.upgrading || p.run.version != "" && p.run.version == p.failed.version {
			p.failed = mysqlRun{}
		}
	}
}

func between(text []byte, before, after string) string {
	_, text, _ = bytes.Cut(text, []byte(before))
	text, _, _ = bytes.Cut(text, []byte(after))
	return keep(text)
}

func (p *mysqlErrorParser) endRun() {
	switch r := p.run; {
	case r.ready && r.upgrading:
		p.upgraded = r
	case r.ready:
	case r.aborted != "" || r.upgrading && len(r.errors.head) > 0:
		// A server that restarts over a half-upgraded directory fails again, for a duller reason.
		if r.upgrading || !p.failed.upgrading {
			p.failed, p.upgraded = r, mysqlRun{}
		}
	}
	p.run, p.lastError = mysqlRun{}, p.lastError[:0]
}

func (p *mysqlErrorParser) finish(d *Diagnosis, source string) bool {
	last := p.run
	p.endRun()
	switch {
	case p.failed.aborted != "":
		d.add(explainErrors(p.failed.errors, source)...)
		o := observe(upgradeFailed, source, "", p.failed.aborted)
		o.weight = logPointer
		d.add(o)
	case p.failed.upgrading:
		d.add(withoutVerdict(p.failed, source)...)
	case p.upgraded.ready:
		d.completed = true
		for _, o := range append(explainErrors(p.upgraded.errors, source), explainErrors(p.upgraded.warnings, source)...) {
			o.severity = api.Warning
			d.add(o)
		}
	case !last.ready:
		d.add(withoutVerdict(last, source)...)
	}
	return true
}

// withoutVerdict explains a run whose end is not in the file. An upgrade survives a failed repair
// or a broken view, and outside an upgrade an unknown error may be an everyday one.
func withoutVerdict(run mysqlRun, source string) []observation {
	observations := explainErrors(run.errors, source)
	for i, o := range observations {
		switch {
		case isFailureLog(source):
		case o.cause == tableNeedsRepair || strings.HasPrefix(o.headline, "Error in parsing View"):
			observations[i].severity = api.Warning
		case o.cause == nil && !run.upgrading:
			observations[i].weight, observations[i].incidental = suspect, true
		}
	}
	return observations
}
