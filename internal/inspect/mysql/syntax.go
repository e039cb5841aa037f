package mysql

import (
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

// A flawKind is the code that a flaw has in a routine.
type flawKind string

const (
	reservedWord     flawKind = "reserved-word-in-routine"
	groupByDirection flawKind = "group-by-asc-desc"
	queryCache       flawKind = "removed-query-cache-syntax"
	removedSyntax    flawKind = "routine-syntax"
	removedFunction  flawKind = "removed-functions"
)

// A flaw is something in a statement that the new version does not accept.
type flaw struct {
	kind flawKind
	text string
}

// removedPhrases holds the runs of keywords that each version no longer parses.
var removedPhrases = []struct {
	removedIn catalog.Major
	kind      flawKind
	phrases   []string
}{
	{mysql80, queryCache, []string{"SELECT SQL_CACHE", "DISTINCT SQL_CACHE", "RESET QUERY CACHE", "FLUSH QUERY CACHE"}},
	{mysql80, removedSyntax, []string{"PROCEDURE ANALYSE", "EXPLAIN EXTENDED", "EXPLAIN PARTITIONS", "FROM .", "JOIN .", "INTO .", "UPDATE .", `\ N`}},
	{mysql84, removedSyntax, []string{"SHOW SLAVE", "SHOW MASTER", "START SLAVE", "STOP SLAVE", "RESET SLAVE", "RESET MASTER",
		"CHANGE MASTER TO", "PURGE MASTER LOGS", "FLUSH HOSTS"}},
}

// removedFunctions holds the built-in functions that 8.0 removed. Most have an ST_ successor.
var removedFunctions = strings.Fields(`ENCODE DECODE ENCRYPT DES_ENCRYPT DES_DECRYPT PASSWORD
	AREA ASBINARY ASTEXT ASWKB ASWKT BUFFER CENTROID CONTAINS CONVEXHULL CROSSES DIMENSION DISJOINT DISTANCE ENDPOINT ENVELOPE EQUALS
	EXTERIORRING GEOMCOLLFROMTEXT GEOMCOLLFROMWKB GEOMETRYCOLLECTIONFROMTEXT GEOMETRYCOLLECTIONFROMWKB GEOMETRYFROMTEXT
	GEOMETRYFROMWKB GEOMETRYN GEOMETRYTYPE GEOMFROMTEXT GEOMFROMWKB GLENGTH INTERIORRINGN INTERSECTS ISCLOSED ISEMPTY ISSIMPLE
	LINEFROMTEXT LINEFROMWKB LINESTRINGFROMTEXT LINESTRINGFROMWKB MLINEFROMTEXT MLINEFROMWKB MPOINTFROMTEXT MPOINTFROMWKB
	MPOLYFROMTEXT MPOLYFROMWKB MULTILINESTRINGFROMTEXT MULTILINESTRINGFROMWKB MULTIPOINTFROMTEXT MULTIPOINTFROMWKB
	MULTIPOLYGONFROMTEXT MULTIPOLYGONFROMWKB NUMGEOMETRIES NUMINTERIORRINGS NUMPOINTS OVERLAPS POINTFROMTEXT POINTFROMWKB POINTN
	POLYFROMTEXT POLYFROMWKB POLYGONFROMTEXT POLYGONFROMWKB SRID STARTPOINT TOUCHES WITHIN X Y`)

// flaws needs no grammar, as the old server has accepted the statement: a word that only the new
// one reserves can only be a name there.
func (s statement) flaws(hop catalog.Hop, reserved []string) []flaw {
	var found []flaw
	for i, t := range s {
		switch {
		case t.kind != word:
		case slices.Contains(reserved, t.text) && !s.isOldKeyword(i):
			found = append(found, flaw{reservedWord, t.text + " as a name"})
		case hop.Crosses(mysql80) && s.is(i, "GROUP") && s.is(i+1, "BY") && s.hasDirection(i+2):
			found = append(found, flaw{groupByDirection, "GROUP BY with ASC or DESC"})
		case hop.Crosses(mysql80) && s.isCall(i) && slices.Contains(removedFunctions, t.text):
			found = append(found, flaw{removedFunction, t.text + "()"})
		}
	}
	for _, removed := range removedPhrases {
		for _, phrase := range removed.phrases {
			if hop.Crosses(removed.removedIn) && s.contains(strings.Fields(phrase)) {
				found = append(found, flaw{removed.kind, phrase})
			}
		}
	}
	return found
}

// isOldKeyword reports whether a newly reserved word is in a place where it was a keyword before.
func (s statement) isOldKeyword(i int) bool {
	switch s[i].text {
	case "ROW":
		return s.is(i-1, "EACH") || s.is(i+1, "(")
	case "FUNCTION":
		return s.is(i-1, "CREATE", "ALTER", "DROP", "SHOW", "ON") || s.is(i-2, "@") && s.is(i-4, "=")
	default:
		return false
	}
}

// isCall reports whether a word before a parenthesis is a function's name, and not that of a table,
// an index or a procedure.
func (s statement) isCall(i int) bool {
	return s.is(i+1, "(") && !s.is(i-1, "INTO", "INSERT", "IGNORE", "TABLE", "EXISTS", "REFERENCES", "CALL", "KEY", "INDEX", "UNIQUE") &&
		(!s.is(i-1, "ON") || !s.is(i-3, "INDEX"))
}

// hasDirection reports whether the GROUP BY list that starts at i has an ASC or a DESC of its own.
func (s statement) hasDirection(i int) bool {
	for depth := 0; i < len(s) && depth >= 0; i++ {
		switch {
		case s.is(i, "("):
			depth++
		case s.is(i, ")"):
			depth--
		case depth > 0:
		case s.is(i, "ASC", "DESC"):
			return true
		case s.is(i, ";", "ORDER", "HAVING", "LIMIT", "UNION"):
			return false
		}
	}
	return false
}

func (s statement) contains(phrase []string) bool {
	for start := range s {
		matched := 0
		for matched < len(phrase) && s.is(start+matched, phrase[matched]) {
			matched++
		}
		if matched == len(phrase) {
			return true
		}
	}
	return false
}
