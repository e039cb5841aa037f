package api_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

func encoded(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func warnings(n int) (findings api.Findings) {
	for i := range n {
		findings.Add(api.Warn("minor", "app", fmt.Sprint(i, strings.Repeat("é", 300)), "Nothing."))
	}
	return findings
}

func TestFitCountsObjectsAndCutsSQLBetweenStatements(t *testing.T) {
	whole := api.Findings{api.Block("columns", "app", "Too many.", strings.Repeat("DROP TABLE a_b;\n", 5000), slices.Repeat([]string{"db.table"}, 5000)...)}
	before := encoded(t, whole)
	if diff := cmp.Diff(whole, whole.Fit(len(before))); diff != "" {
		t.Errorf("what fits was cut:\n%s", diff)
	}
	fitted := whole.Fit(4096)
	if f := fitted[0]; len(encoded(t, fitted)) > 4096 || len(f.Objects) == 0 || len(f.Objects)+f.ObjectsOmitted != 5000 || !strings.HasSuffix(f.Fix, "a_b;\n-- cut short") {
		t.Errorf("got %s", encoded(t, fitted))
	}
	if encoded(t, whole) != before {
		t.Error("the original was changed")
	}
}

func TestFitKeepsTheBlockerAndSaysWhatWasLeftOut(t *testing.T) {
	fitted := append(warnings(100), api.Block("grave", "app", "Last in the list.", "Nothing.")).Fit(4096)
	last := fitted[len(fitted)-1]
	if fitted[0].Code != "grave" || last.Code != api.FindingsOmitted || !strings.HasPrefix(last.Summary, fmt.Sprint(102-len(fitted), " more")) {
		t.Errorf("got %s", encoded(t, fitted))
	}
	if size := len(encoded(t, fitted)); size > 4096+256 || !utf8.ValidString(fitted[1].Summary) {
		t.Errorf("%d bytes, with the summary %q", size, fitted[1].Summary)
	}
}

func TestAbridge(t *testing.T) {
	const limit = 32768
	long := strings.Repeat("x", 255)
	node := database.Node{Ref: database.Ref{ID: long, ARN: long}}
	for name, swell := range map[string]func(*api.Result){
		"nothing":   func(*api.Result) {},
		"findings":  func(r *api.Result) { r.Findings.Add(warnings(200)...) },
		"members":   func(r *api.Result) { r.Members = slices.Repeat([]database.Member{{Node: node}}, 200) },
		"steps":     func(r *api.Result) { r.Steps = slices.Repeat([]api.Step{{Member: node.Ref}}, 200) },
		"created":   func(r *api.Result) { r.Created = slices.Repeat([]api.Created{{Remove: long}}, 200) },
		"alarms":    func(r *api.Result) { r.Alarms = slices.Repeat([]api.Alarm{{Name: long}}, 200) },
		"hand-back": func(r *api.Result) { r.HandBack = &api.HandBack{ToDo: slices.Repeat([]string{long}, 200)} },
		"summary":   func(r *api.Result) { r.Summary = strings.Repeat("<", 2*limit) },
	} {
		t.Run(name, func(t *testing.T) {
			whole := api.Result{Outcome: api.Failed, Findings: api.Findings{api.Block("grave", "app", "The cause.", "The fix.")}}
			swell(&whole)
			got := whole.Abridge(limit)
			cause, err := json.Marshal(got)
			if err != nil || len(cause) > limit {
				t.Fatalf("%d bytes, %v", len(cause), err)
			}
			if got.Outcome != api.Failed || got.Findings[0].Fix != "The fix." || got.Abridged != (name != "nothing") {
				t.Errorf("got %.500s", cause)
			}
		})
	}
}
