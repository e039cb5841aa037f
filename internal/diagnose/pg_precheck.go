package diagnose

import (
	"bytes"
	"regexp"
	"strings"
)

// maxBullets is far above what RDS writes: one line for each kind of problem in each database.
const maxBullets = 2000

// A pgPrecheckParser reads pg_upgrade_precheck.log, which RDS writes only when it refuses an
// upgrade. Each bullet is a reason, or heads the reasons of one database.
type pgPrecheckParser struct {
	bullets []string
	// wrapping is set while the next line may continue the last bullet.
	wrapping bool
	heading  string
}

func (*pgPrecheckParser) opens(line []byte) bool {
	if isBullet(line) {
		text := line[bytes.IndexByte(line, ' ')+1:]
		return hasPrefix(text, "The instance could not be upgraded", "The instance can't be upgraded", "The cluster could not be upgraded",
			"Following usages in database", "The following issues in the database", "There are uncommitted prepared", "One or more role names", "The database has ")
	}
	return hasPrefix(line, "Upgrade could not be run on ", "The instance could not be upgraded from ", "The cluster could not be upgraded from ")
}

func isBullet(line []byte) bool {
	return hasPrefix(line, "- ", "-- ", "* ", "** ")
}

func (p *pgPrecheckParser) read(line []byte) {
	switch line = bytes.TrimSpace(line); {
	case len(line) == 0 || hasPrefix(line, "---") || len(p.bullets) == maxBullets:
		p.wrapping = false
	case isBullet(line):
		p.bullets, p.wrapping = append(p.bullets, string(line[:min(len(line), 4*maxKept)])), true
	case p.opens(line):
		if hasPrefix(line, "Upgrade could not be run") { // RDS may append one attempt to another
			p.bullets = nil
		}
		p.heading, p.wrapping = keep(line), false
		if at := runOnBullet.FindIndex(line); at != nil {
			p.read(line[at[0]+1:])
		}
	case p.wrapping && len(p.bullets[len(p.bullets)-1]) < 4*maxKept:
		p.bullets[len(p.bullets)-1] += " " + keep(line)
	}
}

var (
	// runOnBullet is a bullet that follows the last one on the same line.
	runOnBullet     = regexp.MustCompile(`([.:]) ?(\*\*?|--?) ([A-Z])`)
	databaseHeading = regexp.MustCompile(`(?i)database '(.*)' needs? to be corrected`)
	typeList        = regexp.MustCompile(`\[(.*?)\] data types?`)
	nameList        = regexp.MustCompile(`\[(["'].*?["'])\]`)
)

func (p *pgPrecheckParser) finish(d *Diagnosis, source string) bool {
	var observations []observation
	database := ""
	for bullet := range strings.SplitSeq(runOnBullet.ReplaceAllString(strings.Join(p.bullets, "\n"), "$1\n$2 $3"), "\n") {
		marker, reason, _ := strings.Cut(bullet, " ")
		if len(marker) == 1 {
			database = ""
		}
		if m := databaseHeading.FindStringSubmatch(reason); m != nil {
			database = m[1]
		} else if reason != "" {
			observations = append(observations, precheckReason(source, reason, database)...)
		}
	}
	if len(observations) == 0 {
		o := observe(precheckFailed, source, "", p.heading)
		o.weight = logPointer
		observations = append(observations, o)
	}
	d.add(observations...)
	return true
}

// precheckReason explains one of RDS's sentences, which may name several data types at once.
func precheckReason(source, reason, database string) []observation {
	texts := []string{reason}
	var names []string
	if m := typeList.FindStringSubmatch(reason); m != nil {
		texts = nil
		for _, name := range splitNames(m[1]) {
			texts = append(texts, "The '"+name+"' data type is used in user tables.")
		}
	} else if m := nameList.FindStringSubmatch(reason); m != nil {
		names = splitNames(m[1])
	}
	var observations []observation
	for _, text := range texts {
		o := observe(postgresCauses.match(text), source, text, reason)
		o.capture(text, database)
		for _, name := range names {
			o.objects.add(object{name: name, database: database, kind: mentioned})
		}
		o.objects.add(object{name: database, database: database, kind: mentioned})
		observations = append(observations, o)
	}
	return observations
}

func splitNames(list string) []string {
	const maxNames = 50
	names := strings.SplitN(list, ",", maxNames)
	for i, name := range names {
		names[i] = strings.Trim(name, `"' `)
	}
	return names
}
