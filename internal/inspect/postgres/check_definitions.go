package postgres

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

// The kinds of catalog object that survive, and are worth a warning.
const (
	// watched is that of a relation on which RDS may refuse views.
	watched catalog.Kind = "watched"
	// unicodeFunction is that of a function whose results depend on the version of Unicode.
	unicodeFunction catalog.Kind = "unicode"
)

// A definition is a view, a default, a constraint or anything else that is stored as a parse tree.
type definition struct {
	Kind string
	Path []string
	// InExtension is set if an extension owns it, so that it cannot be dropped by itself.
	InExtension bool
	Tree        string
}

func (d definition) isView() bool { return strings.HasSuffix(d.Kind, "VIEW") }

// checkDefinitions finds what uses a part of the catalog that the new version lacks. pg_depend
// does not record uses of built-in objects, so it reads the parse trees.
func (in *inspection) checkDefinitions(ctx context.Context) error {
	type named struct {
		reference
		Name string
	}
	rows, err := query[named](ctx, in.session, "removed_objects", in.removed(catalog.Relation), in.removed(catalog.Column),
		in.removed(catalog.Call), in.removed(catalog.Operator), in.removed(catalog.Type))
	if err != nil {
		return err
	}
	names, oids := map[reference]string{}, map[string]bool{}
	for _, row := range rows {
		names[row.reference], oids[strconv.FormatUint(uint64(row.OID), 10)] = row.Name, true
	}
	// The server sends only the trees in which one of the OIDs occurs.
	filter := ":(relid|funcid|aggfnoid|winfnoid|opno|consttype|resulttype|funcresulttype) (" + strings.Join(slices.Sorted(maps.Keys(oids)), "|") + ") "
	sources := []string{"definitions"}
	if in.From >= 1400 {
		sources = append(sources, "definitions_14")
	}
	for _, source := range sources {
		definitions, err := query[definition](ctx, in.session, source, filter)
		if err != nil {
			return err
		}
		for _, d := range definitions {
			in.judge(d, names)
		}
	}
	return nil
}

// judge reports a definition once, under the first removed thing that it uses.
func (in *inspection) judge(d definition, names map[reference]string) {
	found := diagnose.Object{Database: in.database, Path: d.Path, Kind: d.Kind, NoSQL: d.InExtension}
	subject := strings.ToLower(d.Kind) + " " + strings.Join(d.Path, ".")
	used := references(d.Tree, in.From)
	for _, r := range used {
		if name, gone := names[r]; gone {
			found.Evidence = subject + " uses " + name + ", which PostgreSQL " + in.To.String() + " does not have."
			found.NoSQL = found.NoSQL || r.Kind == catalog.Type
			in.Add(api.Blocker, codeFor(d, r.Kind), found)
			return
		}
	}
	found.NoSQL = true
	for _, r := range used {
		if name, ok := names[reference{Kind: watched, OID: r.OID}]; ok && r.Kind == catalog.Relation && d.isView() {
			found.Evidence = subject + " reads only columns of " + name + " that survive, but RDS's precheck has been known to refuse any view on it."
			in.Add(api.Warning, "view-on-changed-catalog", found)
		}
		if name, ok := names[reference{Kind: unicodeFunction, OID: r.OID}]; ok && r.Kind == catalog.Call && d.Kind != "VIEW" {
			found.Evidence = subject + " uses " + name + "."
			in.Add(api.Warning, "unicode-update", found)
		}
	}
}

func codeFor(d definition, missing catalog.Kind) api.Code {
	switch {
	case missing == catalog.Type:
		return removedTimeTypes
	case missing == catalog.Column:
		return "view-on-removed-catalog-column"
	case missing == catalog.Relation:
		return "view-on-changed-catalog"
	case d.isView():
		return "view-on-removed-function"
	default:
		return "object-on-removed-function"
	}
}
