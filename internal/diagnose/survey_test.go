package diagnose

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestASurveyWordsACauseAsADiagnosisDoes(t *testing.T) {
	want := diagnose(t, file{"tables_using_reg.txt", "In database: shop\n  public.hooks.fn\n"})
	want[0].Source, want[0].Evidence = "", nil
	var s Survey
	s.Add(api.Blocker, "reg-data-types", Object{Database: "shop", Path: []string{"public", "hooks", "fn"}})
	s.Add(api.Blocker, "aclitem-columns")
	if diff := cmp.Diff(want, s.Findings()); diff != "" {
		t.Errorf("(-diagnosis +survey):\n%s", diff)
	}
}

func TestASurveyKnowsBetterSQL(t *testing.T) {
	var s Survey
	s.Skip("closed", "everything", errors.New("permission denied"))
	s.Add(api.Blocker, "reg-data-types",
		Object{Path: []string{"a", "child", "f"}, NoSQL: true},
		Object{Path: []string{"a", "m", "f"}, SQL: "DROP MATERIALIZED VIEW a.m;"},
		Object{Path: []string{"a.b", "t", "f"}})
	findings := s.Findings()
	want := "DROP MATERIALIZED VIEW a.m;\n" + `ALTER TABLE "a.b"."t" ALTER COLUMN "f" TYPE text USING "f"::text;`
	if _, sql, _ := strings.Cut(findings[0].Fix, "\n\n"); sql != want || !findings.Has("not-inspected") {
		t.Errorf("findings = %+v", findings)
	}
}
