package postgres

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

// A reference is a use of something in the catalog.
type reference struct {
	Kind catalog.Kind
	OID  uint32
	// Column is a column's number in the relation that OID names.
	Column int
}

// treeField matches the fields of a pg_node_tree that name something. Spaces in identifiers are
// escaped there and constants are bytes, so nothing that a user wrote can match.
var treeField = regexp.MustCompile(`:(relid|aggfnoid|winfnoid|opno|consttype|resulttype) (\d+)` +
	`|:(funcid) (\d+) :funcresulttype (\d+) [^{}]*?:funcformat (\d)` +
	`|:(selectedCols) \(b([ \d]*)\)`)

// references returns what the SQL that pg_dump writes for a parse tree would name.
func references(tree string, major catalog.Major) []reference {
	const explicitCast, implicitCast = "1", "2"
	// Sets of columns are shifted to make room for the system columns, of which oid left in 12.
	shift := 7
	if major < 1200 {
		shift = 8
	}
	var found []reference
	var relation uint32
	for _, m := range treeField.FindAllStringSubmatch(tree, -1) {
		switch field := m[1] + m[3] + m[7]; {
		case field == "relid":
			relation = parseOID(m[2])
			found = append(found, reference{Kind: catalog.Relation, OID: relation})
		case field == "selectedCols":
			for member := range strings.FieldsSeq(m[8]) {
				found = append(found, reference{Kind: catalog.Column, OID: relation, Column: int(parseOID(member)) - shift})
			}
		case field == "opno":
			found = append(found, reference{Kind: catalog.Operator, OID: parseOID(m[2])})
		case field == "consttype", field == "resulttype":
			found = append(found, reference{Kind: catalog.Type, OID: parseOID(m[2])})
		case m[6] == explicitCast: // written as the type, whichever function does the work
			found = append(found, reference{Kind: catalog.Type, OID: parseOID(m[5])})
		case m[6] != implicitCast:
			found = append(found, reference{Kind: catalog.Call, OID: parseOID(m[2] + m[4])})
		}
	}
	return found
}

func parseOID(digits string) uint32 {
	n, _ := strconv.ParseUint(digits, 10, 32) // the server wrote them
	return uint32(n)
}
