package postgres

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

func TestReferences(t *testing.T) {
	const call = "{FUNCEXPR :funcid 2813 :funcresulttype 702 :funcretset false :funcvariadic false :funcformat "
	for _, c := range []struct {
		name, tree string
		major      catalog.Major
		want       []reference
	}{
		{"columns", "{RTE :relid 1259 :relkind r :selectedCols (b 9)} {RTE :rtekind 2 :selectedCols (b)}", 1300,
			[]reference{{catalog.Relation, 1259, 0}, {catalog.Column, 1259, 2}}},
		{"columns while there was an oid", "{RTE :relid 1259 :selectedCols (b 9)}", 1100,
			[]reference{{catalog.Relation, 1259, 0}, {catalog.Column, 1259, 1}}},
		{"a call", call + "0 :args <>}", 1300, []reference{{catalog.Call, 2813, 0}}},
		{"an explicit cast", call + "1 :args <>}", 1100, []reference{{catalog.Type, 702, 0}}},
		{"an implicit cast", call + "2 :args <>}", 1100, nil},
		{"an operator, without its function", "{OPEXPR :opno 96 :opfuncid 65}", 1300, []reference{{catalog.Operator, 96, 0}}},
		{"a name that looks like a field", `{TARGETENTRY :resname :opno\ 96}`, 1300, nil},
	} {
		if diff := cmp.Diff(c.want, references(c.tree, c.major)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}
