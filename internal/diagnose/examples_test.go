package diagnose

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

// An example is a few files in a shape that no case under testdata has.
type example struct {
	name  string
	files []file
	// want has a line for each finding: "severity code: object, object".
	want []string
	// says must appear in a summary or a fix.
	says []string
}

func one(text string) []file { return []file{{"log", text}} }

func runExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			for range 2 {
				e.check(t, diagnose(t, e.files...))
				slices.Reverse(e.files)
			}
		})
	}
}

func (e example) check(t *testing.T, findings api.Findings) {
	t.Helper()
	var got, prose []string
	for _, f := range findings {
		got = append(got, strings.TrimSuffix(string(f.Severity)+" "+string(f.Code)+": "+strings.Join(f.Objects, ", "), ": "))
		prose = append(prose, f.Summary, f.Fix)
	}
	if !slices.Equal(got, e.want) {
		t.Fatalf("got %q, want %q\n%+v", got, e.want, findings)
	}
	for _, text := range e.says {
		if all := strings.Join(prose, "\n"); !strings.Contains(all, text) {
			t.Errorf("%q is missing from:\n%s", text, all)
		}
	}
}
