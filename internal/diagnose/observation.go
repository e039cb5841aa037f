package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// An object is something in the database that a log blames.
type object struct {
	// name is spelt as in the log, without the database.
	name     string
	database string
	// kind is what the log calls it, such as VIEW or aggregate.
	kind string
	// path holds the name's identifiers, where the log delimits them.
	path []string
	// detail is what its SQL needs besides: an operand's type, a column.
	detail string
	// sql replaces the statement that its cause would write.
	sql string
}

// mentioned is the kind of an object that only says where to look, and so gets no SQL.
const mentioned = "mentioned"

// A weight says how directly an observation names the cause. One failure echoes through several
// logs and events, so only the blockers of the greatest weight present are reported.
type weight int

const (
	bareFailure  weight = iota // an event says that the upgrade failed
	eventPointer               // an event says which stage failed
	logPointer                 // a log says to read another
	eventReason                // an event gives a reason that no rule knows
	suspect                    // an error in a server's log, which may be incidental
	lastWords                  // what a program said as it died, which may be a consequence
	certain
)

// An observation is what one source says about one cause.
type observation struct {
	cause    *cause // nil if no rule knows it
	severity api.Severity
	weight   weight
	// headline is the failing check or error line. It stands in for an unknown cause's summary.
	headline string
	// advice is the log's own remedy, or where to read on.
	advice   string
	resource string
	source   string
	evidence []string
	objects  objectSet
	// list names the file in which pg_upgrade put the objects.
	list string
	// incidental marks an error that a server may log and survive.
	incidental bool
	// foreseen marks what was found before any upgrade.
	foreseen bool
}

// maxEvidence is how many lines a finding quotes.
const maxEvidence = 8

// observe starts a blocker, which is certain unless its cause is usually the effect of another.
func observe(c *cause, source, headline string, evidence ...string) observation {
	o := observation{cause: c, severity: api.Blocker, weight: certain, source: source, headline: headline}
	if c != nil && c.symptom {
		o.weight = lastWords
	}
	o.quote(evidence...)
	return o
}

func (o *observation) quote(lines ...string) {
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line != "" && len(o.evidence) < maxEvidence && !slices.Contains(o.evidence, line) {
			o.evidence = append(o.evidence, line)
		}
	}
}

// capture adds the objects that the cause's pattern finds in the text.
func (o *observation) capture(text, database string) {
	if o.cause == nil {
		return
	}
	for _, found := range captures(o.cause.pattern, text) {
		found.database = cmp.Or(found.database, database)
		o.objects.add(found)
	}
}

func (d *Diagnosis) add(observations ...observation) {
	d.observations = append(d.observations, observations...)
}

// weigh returns the observations worth reporting, with their lists of objects attached.
func (d *Diagnosis) weigh() []observation {
	all := d.attachLists()
	confirmed := slices.ContainsFunc(all, func(o observation) bool {
		return o.severity == api.Blocker && !o.incidental
	})
	if !confirmed {
		// The run's own log shows no failure, so a server's errors did not stop it.
		all = slices.DeleteFunc(all, func(o observation) bool {
			return o.incidental && (d.completed || d.unfinished && o.weight < certain)
		})
	}
	blocked, greatest := false, bareFailure
	for _, o := range all {
		if o.severity == api.Blocker {
			blocked, greatest = true, max(greatest, o.weight)
		}
	}
	return slices.DeleteFunc(all, func(o observation) bool {
		if o.cause == logIncomplete {
			return d.completed || blocked && greatest == certain
		}
		return o.severity == api.Blocker && o.weight < greatest
	})
}

// maxUnknown is how many unknown causes of one severity get a finding each. The rest share one.
const maxUnknown = 10

// merge joins the observations of each cause. The result does not depend on the order of files.
func merge(all []observation) []observation {
	type key struct {
		cause    *cause
		severity api.Severity
		headline string
	}
	slices.SortStableFunc(all, func(a, b observation) int {
		return cmp.Or(cmp.Compare(sourceRank(a), sourceRank(b)), cmp.Compare(a.source, b.source))
	})
	var merged []observation
	index, unknown := map[key]int{}, map[api.Severity]int{}
	for _, o := range all {
		k := key{cause: o.cause, severity: o.severity}
		if o.cause == nil {
			k.headline = o.headline
			if _, seen := index[k]; !seen {
				if unknown[o.severity]++; unknown[o.severity] > maxUnknown {
					k.headline = "several more checks or errors"
				}
			}
		}
		i, seen := index[k]
		if !seen {
			i, index[k] = len(merged), len(merged)
			merged = append(merged, observation{cause: k.cause, severity: k.severity, headline: k.headline, source: o.source})
		}
		m := &merged[i]
		m.resource, m.advice = cmp.Or(m.resource, o.resource), cmp.Or(m.advice, o.advice)
		m.objects.addAll(o.objects)
		if o.source == m.source {
			m.quote(o.evidence...)
		}
	}
	return merged
}

// sourceRank decides whose lines a finding quotes: the upgrade's own logs, then a server's, then events.
func sourceRank(o observation) int {
	switch {
	case o.source == eventSource:
		return 2
	case o.incidental:
		return 1
	default:
		return 0
	}
}
