package diagnose

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

const (
	// maxMessageLines has room for every data type check to fail at once.
	maxMessageLines = 120
	maxNotices      = 16
)

// A pgInternalParser reads pg_upgrade's own output: one step after another, each ending in "ok",
// until one ends in anything else. Passed steps name the same causes, so only the last one counts.
type pgInternalParser struct {
	// step is the line of the step that has not passed yet, and output what followed it.
	step   []byte
	output lineRing
	// failed is set once the log says so in so many words; noticed while a warning is being printed.
	failed, noticed bool
	notices         [][]string
	completed       bool
	whole           bool
}

func (p *pgInternalParser) opens(line []byte) bool {
	if isStep(line) {
		line = bytes.TrimRight(line, " ")
		return hasSuffix(line, "  ok") || hasPrefix(line, "Checking ") && (contains(line, "  ") || hasSuffix(line, " ok") || hasSuffix(line, " fatal")) ||
			hasPrefix(line, "Performing Consistency Checks", "Performing Upgrade", "Restoring database schemas") || contains(line, "  error while ")
	}
	return isFailureMark(line) || hasPrefix(line, "Upgrade Complete", "*Clusters are compatible*", "Your installation ", "All non-template0 ",
		"template0 must not", "The source cluster ", "error while copying relation", "could not connect to target postmaster")
}

// isStep reports whether the line starts like "Checking ..." or "Restoring ...".
func isStep(line []byte) bool {
	if len(line) == 0 || line[0] < 'A' || line[0] > 'Z' {
		return false
	}
	verb := bytes.IndexByte(line[:min(len(line), 16)], ' ')
	return verb > 0 && hasSuffix(line[:verb], "ing") || hasPrefix(line, "Sync data directory")
}

func isFailureMark(line []byte) bool {
	return hasPrefix(line, "fatal : pg_upgrade", "*failure*", "failed check: ", "Data type checks failed", "Failure, exiting", "Consult the last few lines")
}

func (p *pgInternalParser) read(line []byte) {
	p.output.size = maxMessageLines
	line = bytes.TrimRight(line, " \t")
	text := trimIndent(line)
	switch {
	case hasPrefix(text, "Performing Consistency Checks"):
		*p = pgInternalParser{whole: true}
	case len(text) == 0 || p.completed || hasPrefix(text, "---", "executing: "):
	case hasPrefix(text, "Upgrade Complete", "*Clusters are compatible*"):
		p.endStep()
		p.completed = true
	case string(text) == "ok" || isStep(text) && hasSuffix(text, " ok"):
		p.endStep()
	case p.failed:
		if p.output.added < maxMessageLines {
			p.output.add(line)
		}
	case isStep(line):
		p.endStep()
		p.step = append(p.step, line[:min(len(line), maxKept)]...)
		p.noteStatus(line[bytes.LastIndexByte(line, ' ')+1:])
	case isFailureMark(text) || string(text) == "fatal":
		if !hasPrefix(text, "Failure, exiting") && p.output.added > maxEvidence {
			p.output.reset() // verbose output, with the message still to come
		}
		p.failed = true
		p.output.add(line)
	default:
		p.noteStatus(text)
		p.output.add(line)
	}
}

func (p *pgInternalParser) noteStatus(word []byte) {
	switch string(word) {
	case "fatal", "*failure*":
		p.failed = true
	case "warning", "notice":
		p.noticed = true
	}
}

func (p *pgInternalParser) endStep() {
	if p.noticed && len(p.notices) < maxNotices {
		p.notices = append(p.notices, append([]string{string(p.step)}, p.output.lines()...))
	}
	p.step, p.failed, p.noticed = p.step[:0], false, false
	p.output.reset()
}

var (
	// stepStatus splits a step's title from what was printed after it, also where a paste lost the padding.
	stepStatus = regexp.MustCompile(`^(.*?)(?:\s{2,}(.*)|\s((?:The |failed check:|error while |template0 must).*)|\s?(fatal|warning|notice))$`)
	// chatter is what a healthy run prints between its steps, verbose output included.
	chatter = regexp.MustCompile(`^(?:executing: |If pg_upgrade fails|new cluster before|If you want to start|the "\.old" suffix|Because "\w+" mode|` +
		`started once|safely started|\[Your log message was truncated|\.\.\.$)`)
	complaint = anyOf(`^\S.*\b(?:error|fatal|failed|could not|cannot|can't|must|contains|references|denied|invalid|exists|mismatch|not|only)\b`,
		`^(?:error|fatal|could not|cannot|only|There seems)\b`)
	listFile  = regexp.MustCompile(`[\w-]+\.(?:txt|sql)\b`)
	otherLog  = regexp.MustCompile(`pg_upgrade_\w+\.log`)
	checkName = regexp.MustCompile(`^(?:failed check: |fatal : pg_upgrade reported failure for )(.+)`)
)

func (p *pgInternalParser) finish(d *Diagnosis, source string) bool {
	if p.noticed && !p.failed {
		p.endStep()
	}
	for _, lines := range p.notices {
		title, _ := splitStep(lines[0])
		o := failedCheck(source, title, lines[0], lines[1:])
		o.severity = api.Warning
		d.add(o)
	}
	if p.completed {
		d.completed = true
		return true
	}
	step := string(p.step)
	title, status := splitStep(step)
	message := slices.DeleteFunc(append([]string{status}, p.output.lines()...), func(line string) bool {
		return line == "" || chatter.MatchString(line)
	})
	// Before 15 and for some errors since, nothing marks the failure but the message itself.
	if p.failed || status != "" && !chatter.MatchString(status) || slices.ContainsFunc(message, complaint.MatchString) {
		d.add(failedStep(source, title, step, message)...)
	} else if d.unfinished = true; p.whole {
		d.add(incomplete(source, squeeze(step)))
	}
	return true
}

func splitStep(line string) (title, status string) {
	if m := stepStatus.FindStringSubmatch(line); m != nil {
		return m[1], m[2] + m[3] + m[4]
	}
	return line, ""
}

// failedStep explains the step at which pg_upgrade stopped.
func failedStep(source, title, step string, message []string) []observation {
	var checks []string
	for _, line := range message {
		if m := checkName.FindStringSubmatch(line); m != nil {
			checks = append(checks, m[1])
		}
	}
	reports := splitReports(message)
	if len(checks) == 0 && len(reports) == 0 && !slices.Contains(message, "fatal") {
		return []observation{fatalError(source, title, step, message)}
	}
	if len(checks) <= 1 && len(reports) <= 1 {
		if len(checks) == 1 && (title == "" || strings.HasPrefix(checks[0], "Checking ")) {
			title = checks[0]
		}
		return []observation{failedCheck(source, title, step, message)}
	}
	// From 17, several data type checks fail at once: first their names, then a report for each.
	var observations []observation
	if len(checks) != len(reports) {
		for _, report := range reports {
			observations = append(observations, failedCheck(source, "", "", report))
		}
	}
	for i, check := range checks {
		var report []string
		if len(checks) == len(reports) {
			report = reports[i]
		}
		observations = append(observations, failedCheck(source, check, "failed check: "+check, report))
	}
	return observations
}

// splitReports returns the paragraphs that begin "Your installation" or end in a list's path.
func splitReports(message []string) [][]string {
	var reports [][]string
	start := 0
	for i, line := range message {
		if isFailureMark([]byte(line)) {
			start = i + 1
		} else if listFile.MatchString(line) && len(strings.Fields(line)) == 1 {
			reports, start = append(reports, message[start:i+1]), i+1
		}
	}
	if rest := message[start:]; len(rest) > 0 && strings.HasPrefix(rest[0], "Your installation ") {
		reports = append(reports, rest)
	}
	return reports
}

// failedCheck is a check that found what it looks for, so its title names the cause too.
func failedCheck(source, title, step string, message []string) observation {
	text := squeeze(strings.Join(message, " "))
	list := listFile.FindString(text)
	c := cmp.Or(postgresCauses.forList(list), postgresCauses.match(text, title))
	o := observe(c, source, cmp.Or(title, text), stepEvidence(step, message)...)
	o.list = list
	if c != nil && c.advisory {
		o.severity = api.Warning
	}
	if c == nil && len(text) > len("fatal") {
		o.advice = "pg_upgrade says: " + strings.TrimPrefix(text, "fatal ")
	}
	o.capture(text, "")
	return o
}

// fatalError is a step that broke off, so its title says only when. A lost connection during
// "Checking for prepared transactions" has nothing to do with them.
func fatalError(source, title, step string, message []string) observation {
	if first := slices.IndexFunc(message, complaint.MatchString); first > 0 && len(message) >= maxEvidence {
		message = message[first:]
	}
	text := strings.Join(message, " ")
	o := observe(postgresCauses.match(text), source, "", stepEvidence(step, message)...)
	message = slices.DeleteFunc(slices.Clone(message), func(line string) bool { return isFailureMark([]byte(line)) })
	switch log := otherLog.FindString(text); {
	case o.cause != nil:
		o.capture(text, "")
	case log != "" || len(message) == 0:
		o.cause, o.weight = pgUpgradeFailed, logPointer
		if log != "" {
			o.advice = "The cause is in the last lines of " + log
		}
	default:
		o.weight = lastWords
		o.headline = strings.TrimPrefix(title+": "+strings.Join(message, " "), ": ")
		o.objects.add(quotedNames(text)...)
	}
	return o
}

// stepEvidence is the step's line and the message, less the part of it that stood on that line.
func stepEvidence(step string, message []string) []string {
	return append([]string{squeeze(step)}, filter(message, func(line string) bool { return !strings.HasSuffix(step, line) })...)
}

var quotedName = regexp.MustCompile(`(?:^|[\s(])"(?P<mention>[^"/\s][^"/]*)"`)

// quotedNames guesses the objects of an unknown error: PostgreSQL puts names in double quotes.
func quotedNames(message string) []object {
	return captures(quotedName, message)
}
