package diagnose

import "bytes"

// A pgServerParser reads pg_upgrade_server.log, which both servers and pg_ctl write to. A line's
// level comes from its prefix alone, as names and statements may hold any word.
type pgServerParser struct {
	errors sample[pgError]
	// open is the error that the following lines continue, and inSQL whether they are its statement.
	open  *pgError
	inSQL bool
	// database is that of the last error, and shared by those that follow in it.
	database string
	// upgrading is set by pg_ctl's lines, which tell this log from a server's everyday one.
	upgrading bool
	// lastResort is pg_ctl's own complaint, for when the server left none.
	lastResort string
}

func (*pgServerParser) opens(line []byte) bool {
	if startsWithDate(line) {
		_, level, _ := splitServerLine(line)
		return level != nil
	}
	return isPgCtl(line)
}

func isPgCtl(line []byte) bool {
	return hasPrefix(line, "waiting for server to ", "pg_ctl: ") || hasPrefix(line, `command: "`) && contains(line, `pg_ctl"`)
}

// splitServerLine splits "PREFIX[pid]:LEVEL:  message". The level is nil for any other line.
func splitServerLine(line []byte) (prefix, level, message []byte) {
	end := firstLabelEnd(line[:min(len(line), maxKept)])
	start := end
	for start > 0 && 'A' <= line[start-1] && line[start-1] <= 'Z' {
		start--
	}
	if end-start < len("LOG") || !hasPrefix(line[end:], ":  ") && !hasSuffix(line[:max(start-1, 0)], "]") {
		return nil, nil, nil
	}
	return line[:start], line[start:end], trimIndent(line[end+1:])
}

// firstLabelEnd is the index of the first ": ", or -1. A prefix has far fewer spaces than colons.
func firstLabelEnd(line []byte) int {
	for at := 1; at < len(line); at++ {
		space := bytes.IndexByte(line[at:], ' ')
		if space < 0 {
			break
		}
		if at += space; line[at-1] == ':' {
			return at - 1
		}
	}
	return -1
}

func (p *pgServerParser) read(line []byte) {
	if len(line) == 0 || line[0] == '\t' || line[0] == ' ' {
		if p.open != nil && p.inSQL {
			p.open.addSQL(line)
		}
		return
	}
	if isPgCtl(line) {
		p.upgrading = true
		if hasPrefix(line, "pg_ctl: could not start", "pg_ctl: server did not start", "pg_ctl: server does not shut down") {
			p.lastResort = keep(line)
		}
	}
	prefix, level, message := splitServerLine(line)
	p.inSQL = false
	switch string(level) {
	case "ERROR", "FATAL", "PANIC":
		p.begin(line, prefix, message, level[0] != 'E')
	case "LOG":
		p.open = nil
		if hasPrefix(message, "unrecognized configuration", "invalid value for", `parameter "`) && !contains(message, "changed") ||
			contains(message, "terminated by signal") || contains(message, "outside the valid range") {
			p.begin(line, prefix, message, false)
		}
	case "STATEMENT":
		if p.inSQL = true; p.open != nil {
			p.open.addSQL(message)
		}
	case "DETAIL", "HINT", "CONTEXT", "QUERY":
		if p.open != nil {
			p.open.addDetail(line[len(prefix):])
		}
	default:
		p.open = nil
	}
}

func (p *pgServerParser) begin(line, prefix, message []byte, fatal bool) {
	p.open = nil
	user, database := session(prefix)
	if isRoutine(message) || !p.upgrading && len(user) > 0 && string(user) != "rdsadmin" {
		return
	}
	kept := keep(line)
	if string(database) != p.database {
		p.database = string(database)
	}
	p.open = p.errors.add(pgError{line: kept, message: kept[min(len(line)-len(message), len(kept)):], database: p.database, fatal: fatal})
}

// session reads RDS's prefix, which ends in ":user@database:[pid]:".
func session(prefix []byte) (user, database []byte) {
	at, end := bytes.IndexByte(prefix, '@'), bytes.LastIndexByte(prefix, '[')-1
	if at < 0 || end < at {
		return nil, nil
	}
	return prefix[bytes.LastIndexByte(prefix[:at], ':')+1 : at], prefix[at+1 : end]
}

// isRoutine reports whether every start and stop of a server may log this error.
func isRoutine(message []byte) bool {
	return hasPrefix(message, "terminating ") && hasSuffix(message, "administrator command") ||
		hasPrefix(message, "the database system is ", "canceling autovacuum task", "connection to client lost")
}

func (p *pgServerParser) finish(d *Diagnosis, source string) bool {
	for _, e := range p.errors.items() {
		o := e.observe(source)
		o.incidental = true
		if o.cause == nil {
			o.weight = suspect
		}
		d.add(o)
	}
	if p.lastResort != "" {
		o := observe(nil, source, p.lastResort, p.lastResort)
		o.weight, o.incidental = eventReason, true
		d.add(o)
	}
	return true
}
