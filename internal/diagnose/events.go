package diagnose

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/database"
)

// eventSource is the Source of findings that quote events.
const eventSource = "events"

const deploymentFailure = `creation of (?:the )?blue/green deployment failed`

// Events carry no id, and their categories are unreliable, so only the text tells them apart.
var (
	failureEvent = anyOf(`(?:cannot|can ?not|can'?t|could not|couldn'?t) be upgraded`,
		`(?:unable|failed) to (?:upgrade|perform an? \w+ version upgrade|patch the primary)`,
		`(?:^|\s|pre-?)upgrade(?: pre-?checks?| checks?)? (?:has |have |was )?(?:failed|timed out|rolled back)`,
		`pre-?checks? (?:for .* upgrade )?(?:failed|timed out)`, `upgrade rollback`, `pg_upgrade (?:reported failure|can ?not be completed)`,
		`version upgrade for .* was cancell?ed`, deploymentFailure)
	// systemEvent is about the operating system, whose upgrade is not the engine's.
	systemEvent     = anyOf(`upgrade (?:your|the) (?:DB |database )?(?:(?:cluster|instance)(?:'s)? )?operating system`, `^[^:]*\b(?:operating system|OS) upgrade`)
	deploymentEvent = anyOf(deploymentFailure)
	startEvent      = anyOf(`version upgrade (?:has )?started`, `pre-?check started for .* upgrade`, `Starting online upgrade pre-?checks`,
		`Performing online pre-?upgrade checks`)
	successEvent = anyOf(`version has been upgraded`, `version upgrade (?:has )?(?:finished|complete)`)
	// bracketed is a snapshot's name, which may hold any word.
	bracketed = regexp.MustCompile(`snapshot \[[^\]]*\]`)
)

func wording(e database.Event) string {
	return bracketed.ReplaceAllString(strings.ReplaceAll(squeeze(e.Message), "’", "'"), "")
}

// IsFailure reports whether the event says that an upgrade failed or will not start.
func IsFailure(e database.Event) bool {
	return failureEvent.MatchString(wording(e)) && !systemEvent.MatchString(wording(e))
}

// IsDeploymentFailure reports whether the event says that a blue/green deployment could not be created. That leaves no log.
func IsDeploymentFailure(e database.Event) bool { return deploymentEvent.MatchString(wording(e)) }

// IsStart reports whether the event marks the start of an attempt or of its prechecks.
// One attempt may send several.
func IsStart(e database.Event) bool {
	return startEvent.MatchString(wording(e)) && !IsFailure(e)
}

// IsSuccess reports whether the event says that the engine was upgraded.
func IsSuccess(e database.Event) bool {
	return successEvent.MatchString(wording(e)) && !IsFailure(e)
}

// ReadEvents takes RDS's events, in any order. A failure is forgotten only if the same cluster or
// instance then starts another attempt, and that one succeeds.
func (d *Diagnosis) ReadEvents(events []database.Event) {
	d.readEvents(events, eventSource)
}

func (d *Diagnosis) readEvents(events []database.Event, source string) {
	events = slices.Clone(events)
	slices.SortStableFunc(events, func(a, b database.Event) int { return a.Time.Compare(b.Time) })
	var failures []database.Event
	retried := map[string]bool{}
	for _, e := range events {
		switch {
		case IsFailure(e):
			failures, retried[e.Source] = append(failures, e), false
		case IsStart(e):
			retried[e.Source] = true
		case IsSuccess(e) && retried[e.Source]:
			failures = slices.DeleteFunc(failures, func(f database.Event) bool { return f.Source == e.Source })
		}
	}
	for _, e := range failures {
		for _, o := range explainEvent(e.Message, source) {
			o.resource, o.evidence = e.Source, []string{squeeze(e.Message)}
			d.add(o)
		}
	}
}

var (
	// preamble is what RDS puts before the reason.
	preamble = regexp.MustCompile(`(?i)^.*?state that can\S*(?: not)? be upgraded[:.]?\s*|Pre-?Upgrade checks failed[:.]?\s*`)
	// nextReason starts each of several reasons in one event.
	nextReason = regexp.MustCompile(`\. (The (?:instance|cluster) (?:could not|can't) be upgraded)`)
	toolBreak  = regexp.MustCompile(`pg_restore: |pg_dump: |Command was:|\b(?:LINE \d+|HINT|DETAIL):|\bCREATE `)

	noReason = anyOf(`^$`, `^The DB engine version upgrade failed`, `^Unable to (?:perform a major version upgrade|patch the primary DB cluster)[^.:]*\.?$`,
		`^the instance could not be upgraded\.?$`, `upgradeFailure\.log`)
	precheckPointer = anyOf(`pre-?checks? .*(?:failed|timed out)`, `detected incompatibilities`, `PreChecker Found`, `(?:prechecks?|PrePatchCompatibility)\.log`,
		`one or more databases have settings or usages`)
	pgUpgradePointer = anyOf(`pg_upgrade can ?not be completed`)
)

func explainEvent(message, source string) []observation {
	message = squeeze(message)
	reason := preamble.ReplaceAllString(message, "")
	if containsAny(reason, "pg_restore: ", "pg_dump: ") {
		var tool pgToolParser
		for line := range strings.SplitSeq(toolBreak.ReplaceAllString(reason, "\n$0"), "\n") {
			tool.read(bytes.TrimSpace([]byte(line)))
		}
		if observations := tool.observations(source); len(observations) > 0 {
			return observations
		}
	}
	var observations []observation
	for text := range strings.SplitSeq(nextReason.ReplaceAllString(reason, ".\n$1"), "\n") {
		for _, o := range precheckReason(source, text, "") {
			if o.cause == nil {
				explainOtherReason(&o, text, message)
			}
			observations = append(observations, o)
		}
	}
	return observations
}

// explainOtherReason takes a reason that is none of PostgreSQL's.
func explainOtherReason(o *observation, reason, message string) {
	switch o.cause = cmp.Or(causeTable{memberNotReady, canceledByGlobalFailover, blueCannotReplicate}.match(reason), mysqlCauses.match(reason)); {
	case o.cause != nil:
		o.capture(reason, "")
	case precheckPointer.MatchString(reason) || reason == "" && containsAny(strings.ToLower(message), "checks failed"):
		o.cause, o.weight = precheckFailed, eventPointer
	case pgUpgradePointer.MatchString(reason):
		o.cause, o.weight = pgUpgradeFailed, eventPointer
	case noReason.MatchString(reason):
		o.cause, o.weight = upgradeFailed, bareFailure
	default:
		o.weight = eventReason
	}
}

// An eventParser reads events pasted as text, one a line, where a failure may wrap onto more.
type eventParser struct {
	events sample[database.Event]
	open   *database.Event
}

// eventSubject keeps prose that mentions some failed upgrade from passing for an event.
var eventSubject = anyOf(`\b(?:DB|database) (?:instance|cluster|engine)`, `\bthe (?:instance|engine version)`, `PreUpgrade checks`, `Upgrade prechecks`,
	`major version upgrade`, `in progress: `, `Postgres cluster`)

func (*eventParser) opens(line []byte) bool {
	if len(line) <= 2*maxKept && contains(line, "deployment failed") {
		return deploymentEvent.Match(line)
	}
	// The cheap tests come first: in a file of no known format, every line gets here.
	if len(line) > 2*maxKept || !contains(line, "pgrade") && !contains(line, "nable to patch") ||
		!contains(line, "be upgraded") && !contains(line, "ersion") && !contains(line, "check") && !contains(line, "nable to") && !contains(line, "luster") {
		return false
	}
	e := database.Event{Message: string(line)}
	return eventSubject.Match(line) && (IsFailure(e) || IsStart(e) || IsSuccess(e))
}

func (p *eventParser) read(line []byte) {
	line = bytes.TrimSpace(line)
	switch {
	case len(line) == 0:
		p.open = nil
	case p.open != nil && len(p.open.Message) < 4*maxKept && !startsWithDate(line) &&
		!hasPrefix(line, "Database ", "DB ", "The DB ", "The pre-check", "The engine ", "The downtime", "Upgrade in", "Upgrade prep", "Finished ", "Creation of ", "Backing up", "EVENTS"):
		p.open.Message += " " + keep(line)
	default:
		p.open = p.events.add(database.Event{Message: string(line[:min(len(line), 2*maxKept)])})
		if !contains(line, "be upgraded") && !contains(line, "checks failed") {
			p.open = nil
		}
	}
}

func (p *eventParser) finish(d *Diagnosis, source string) bool {
	d.readEvents(p.events.items(), source)
	return true
}
