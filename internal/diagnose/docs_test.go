package diagnose

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/causes.md")

const (
	causesPage  = "../../docs/causes.md"
	tablesStart = "<!-- The tables below are written by: make docs -->\n"
	tablesEnd   = "<!-- End of the tables. -->\n"
)

func causeTables() string {
	var b strings.Builder
	escape := strings.NewReplacer("|", `\|`, "*", `\*`).Replace
	for _, section := range []struct {
		title  string
		causes causeTable
	}{{"PostgreSQL", postgresCauses}, {"MySQL", mysqlCauses}, {"Any engine", generalCauses}, {"Only from `check` and `finish`", surveyCauses}} {
		fmt.Fprintf(&b, "\n## %s\n\n| Code | Cause | Fix |\n|---|---|---|\n", section.title)
		for _, c := range section.causes {
			fix := c.fix
			if c.sql != nil {
				fix += " (SQL)"
			}
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", c.code, escape(c.summary), escape(fix))
		}
	}
	return b.String() + "\n"
}

func TestCausesPage(t *testing.T) {
	page, err := os.ReadFile(causesPage)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), tablesStart)
	tables, after, found := strings.Cut(rest, tablesEnd)
	switch {
	case !found:
		t.Fatal("the marks around the tables are missing")
	case *update:
		if err := os.WriteFile(causesPage, []byte(before+tablesStart+causeTables()+tablesEnd+after), 0o644); err != nil {
			t.Fatal(err)
		}
	case tables != causeTables():
		t.Errorf("docs/causes.md is stale. Run `make docs` (-page +table):\n%s", cmp.Diff(tables, causeTables()))
	}
}

func TestEachCodeMeansOneCause(t *testing.T) {
	kebab := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	all := slices.Concat(postgresCauses, mysqlCauses, generalCauses, surveyCauses)
	for _, c := range all {
		if !kebab.MatchString(string(c.code)) || slices.ContainsFunc(all, func(other *cause) bool { return other != c && other.code == c.code }) {
			t.Errorf("%q is malformed or taken", c.code)
		}
	}
}
