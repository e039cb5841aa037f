package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// An objectList is one of the files in which pg_upgrade names the objects of a failed check.
type objectList struct {
	source string
	// name is pg_upgrade's name for the file, and cause what the name or the layout tells.
	name     string
	cause    *cause
	objects  objectSet
	evidence []string
	// bare is set for plain names in a file whose own name says nothing: it may be anything.
	bare bool
}

// stampedList is how RDS names a list, whichever check wrote it.
var stampedList = regexp.MustCompile(`\.txt\.\d+$`)

// listName returns pg_upgrade's name for a list, without the timestamp that RDS appends.
func listName(fileName string) string {
	name := listFile.FindString(baseName(fileName))
	if strings.HasSuffix(name, ".sql") && postgresCauses.forList(name) == nil {
		return ""
	}
	return name
}

// addBareList takes a file without any mark for a list of names, and reports whether there is
// reason to. If there is none yet it is kept, as the log that asks for it may be read later.
func (d *Diagnosis) addBareList(source string, lines []string, omitted int) bool {
	const maxIdentifier = 63
	name := listName(source)
	list := objectList{source: source, name: name, cause: postgresCauses.forList(name), evidence: lines}
	list.bare = list.cause == nil && !stampedList.MatchString(source)
	if list.bare && (omitted > 0 || slices.ContainsFunc(lines, func(line string) bool { return len(line) > maxIdentifier })) {
		return false
	}
	for _, line := range lines {
		list.objects.add(list.parse(line, "")...)
	}
	list.objects.omitted += omitted
	d.lists = append(d.lists, list)
	return !list.bare || slices.ContainsFunc(d.observations, func(o observation) bool { return list.named(o) || list.fits(o) })
}

// named reports whether the observation refers to this very file.
func (l objectList) named(o observation) bool {
	return o.list != "" && o.list == l.name
}

// fits reports whether a renamed file could be the one that the observation refers to.
func (l objectList) fits(o observation) bool {
	bareExpected := o.cause == invalidDatabase || o.cause == closedDatabase
	return o.list != "" && o.severity == api.Blocker && l.cause == nil && l.bare == bareExpected
}

// attachLists returns the observations with the lists' objects. A list goes to the check that
// names it, or else to the only cause that lacks one, or else stands by itself.
func (d *Diagnosis) attachLists() []observation {
	all := slices.Clone(d.observations)
	var waiting []observation
	for i, o := range all {
		if o.list != "" && !slices.ContainsFunc(d.lists, func(l objectList) bool { return l.named(o) || l.cause != nil && l.cause == o.cause }) {
			waiting = append(waiting, o)
			if o.severity == api.Blocker && !slices.ContainsFunc(d.lists, func(l objectList) bool { return l.fits(o) }) {
				all[i].advice = strings.TrimSpace("The objects are listed in " + o.list + ", which was not read. " + o.advice)
			}
		}
	}
	slices.SortStableFunc(d.lists, func(a, b objectList) int { return cmp.Compare(a.source, b.source) })
	for _, l := range d.lists {
		owners := filter(d.observations, l.named)
		if len(owners) == 0 && (!l.bare || len(filter(d.lists, func(l objectList) bool { return l.bare })) == 1) {
			owners = filter(waiting, l.fits)
		}
		o := observe(l.cause, l.source, "the objects listed in "+baseName(l.source), l.evidence...)
		kind := cmp.Or(l.name, "listed")
		switch {
		case len(owners) > 0 && !slices.ContainsFunc(owners, func(o observation) bool { return o.cause != owners[0].cause }):
			// The check's own lines are the better evidence.
			o = observation{cause: owners[0].cause, severity: owners[0].severity, weight: certain, headline: owners[0].headline, source: owners[0].source}
			if len(owners) == 1 {
				kind = owners[0].list
			}
		case l.bare:
			continue
		case l.cause != nil && l.cause.advisory || l.cause == nil && d.completed:
			o.severity = api.Warning
		}
		for _, item := range l.objects.items {
			item.kind = cmp.Or(item.kind, kind)
			o.objects.add(item)
		}
		o.objects.omitted += l.objects.omitted
		all = append(all, o)
	}
	return all
}

func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}
