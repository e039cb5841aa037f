package diagnose

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// fallout follows from any failure, and says nothing about which.
	fallout = anyOf(`^Aborting`, `^Failed to (?:Populate DD|initialize (?:DD Storage|builtin|plugins|dynamic)|shutdown components|upgrade server)`,
		`^Data Dictionary initialization failed`, `^Plugin (?:initialization aborted|'\w+' (?:init function|registration))`, `^The designated data directory`,
		`^Operating system error number`, `^The error means`, `^Got error \d+ from SE while`, `^Found \.frm file with same name`)
	// sequel names the table in which the error before it arose.
	sequel = anyOf(`^Error in (?:Creating DD entry|fixing SE data|reading file|creating TABLE_SHARE|parsing Triggers from|creating stored program)`, `^Can't find file`)
	// mysqlObject holds the ways in which the server spells an object, the most exact first.
	mysqlObject = []*regexp.Regexp{
		regexp.MustCompile(`Schema: ?(?P<database>.+?), Table: ?(?P<object>.+?)(?:, Column: ?(?P<detail>.+?))?\)\.?$`),
		regexp.MustCompile("['`](?P<database>[^'`]+)['`]\\.['`](?P<object>[^'`]+)['`]"),
		regexp.MustCompile(`\./(?P<database>[^/]+)/(?P<object>[^/.#]+)[^/]*\.(?:frm|ibd|TRG)`),
		regexp.MustCompile(`(?:entry|data) for (?P<database>[^.]+)\.(?P<object>.+?)\.?$`),
		regexp.MustCompile(`from (?P<mention>\S+)\.(?:frm|TRG) file`),
		regexp.MustCompile("(?i)(?:table|view|program|name|for) ['`](?P<database>[^'`./]+)[./](?P<object>[^'`#]+)[^'`]*['`]"),
		regexp.MustCompile("(?i)(?:table|view|trigger|column|index|schema|database|tablespace|constraint|key|plugin|function|name) ['`](?P<mention>[^'`]+)['`]"),
	}
	errorCode    = regexp.MustCompile(`\[MY-\d+\]`)
	quotedText   = regexp.MustCompile("'[^']*'|`[^`]*`|\\d+")
	fileEncoding = regexp.MustCompile(`@00[0-9a-f]{2}`)
)

// explainErrors gives each error with its sequels an observation.
func explainErrors(lines sample[string], source string) []observation {
	var observations []observation
	// headlines makes one cause of the unknown errors that differ only in their names.
	headlines := map[string]string{}
	for _, line := range lines.items() {
		_, text := splitMySQLLine([]byte(line))
		message := string(text)
		c := mysqlCauses.match(message)
		switch {
		case c == nil && fallout.MatchString(message):
			continue
		case c == nil && len(observations) > 0 && sequel.MatchString(message):
			observations[len(observations)-1].quote(line)
		default:
			shape := errorCode.FindString(line) + quotedText.ReplaceAllString(message, "")
			if headlines[shape] == "" {
				headlines[shape] = message
			}
			observations = append(observations, observe(c, source, headlines[shape], line))
		}
		o := &observations[len(observations)-1]
		o.capture(message, "")
		o.objects.add(mysqlObjects(message)...)
	}
	if n := len(observations); n > 0 {
		observations[n-1].objects.omitted += lines.dropped
	}
	return observations
}

func mysqlObjects(message string) []object {
	message, _, _ = strings.Cut(message, "You have an error in your SQL syntax") // the rest quotes SQL
	for _, pattern := range mysqlObject {
		if objects := captures(pattern, message); len(objects) > 0 {
			for i, o := range objects {
				objects[i].name, objects[i].database = DecodeFileName(o.name), DecodeFileName(o.database)
			}
			return objects
		}
	}
	return nil
}

// DecodeFileName undoes the escapes, such as @002d for a hyphen, in the names of MySQL's files.
func DecodeFileName(name string) string {
	return fileEncoding.ReplaceAllStringFunc(name, func(escape string) string {
		code, _ := strconv.ParseUint(escape[1:], 16, 8) // the pattern admits only digits that fit
		return string(rune(code))
	})
}
