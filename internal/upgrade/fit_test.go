package upgrade_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/upgrade"
)

func encoded(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func warnings(n int) (findings upgrade.Findings) {
	for i := range n {
		findings.Add(upgrade.Warn("minor", "app", fmt.Sprint(i, strings.Repeat("é", 300)), "Nothing."))
	}
	return findings
}

func TestFitCountsObjectsAndCutsSQLBetweenStatements(t *testing.T) {
	whole := upgrade.Findings{upgrade.Block("columns", "app", "Too many.", strings.Repeat("DROP TABLE a_b;\n", 5000), slices.Repeat([]string{"db.table"}, 5000)...)}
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
	fitted := append(warnings(100), upgrade.Block("grave", "app", "Last in the list.", "Nothing.")).Fit(4096)
	last := fitted[len(fitted)-1]
	if fitted[0].Code != "grave" || last.Code != upgrade.FindingsOmitted || !strings.HasPrefix(last.Summary, fmt.Sprint(102-len(fitted), " more")) {
		t.Errorf("got %s", encoded(t, fitted))
	}
	if size := len(encoded(t, fitted)); size > 4096+256 || !utf8.ValidString(fitted[1].Summary) {
		t.Errorf("%d bytes, with the summary %q", size, fitted[1].Summary)
	}
}

func TestAbridge(t *testing.T) {
	const limit = 32768
	long := strings.Repeat("x", 255)
	node := upgrade.Node{Ref: upgrade.Ref{ID: long, ARN: long}}
	for name, swell := range map[string]func(*upgrade.Result){
		"nothing":   func(*upgrade.Result) {},
		"findings":  func(r *upgrade.Result) { r.Findings.Add(warnings(200)...) },
		"members":   func(r *upgrade.Result) { r.Members = slices.Repeat([]upgrade.Member{{Node: node}}, 200) },
		"steps":     func(r *upgrade.Result) { r.Steps = slices.Repeat([]upgrade.Step{{Member: node.Ref}}, 200) },
		"created":   func(r *upgrade.Result) { r.Created = slices.Repeat([]upgrade.Created{{Remove: long}}, 200) },
		"alarms":    func(r *upgrade.Result) { r.Alarms = slices.Repeat([]upgrade.Alarm{{Name: long}}, 200) },
		"hand-back": func(r *upgrade.Result) { r.HandBack = &upgrade.HandBack{ToDo: slices.Repeat([]string{long}, 200)} },
		"summary":   func(r *upgrade.Result) { r.Summary = strings.Repeat("<", 2*limit) },
	} {
		t.Run(name, func(t *testing.T) {
			whole := upgrade.Result{Outcome: upgrade.Failed, Findings: upgrade.Findings{upgrade.Block("grave", "app", "The cause.", "The fix.")}}
			swell(&whole)
			cause := whole.Abridge(limit)
			var got upgrade.Result
			if err := json.Unmarshal([]byte(cause), &got); err != nil || len(cause) > limit {
				t.Fatalf("%d bytes, %v", len(cause), err)
			}
			if got.Outcome != upgrade.Failed || got.Findings[0].Fix != "The fix." || got.Abridged != (name != "nothing") {
				t.Errorf("got %.500s", cause)
			}
		})
	}
}
