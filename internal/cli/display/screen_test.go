package display

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// terminal returns a screen that believes itself a terminal of that width; of width 0, a pipe.
func terminal(columns int) (*Screen, *strings.Builder) {
	out := new(strings.Builder)
	return &Screen{w: out, styled: columns > 0, size: func() (int, int) { return columns, min(columns, 24) }}, out
}

var colour = regexp.MustCompile(`\x1b\[[\d;]*m`)

func wantText(t *testing.T, out *strings.Builder, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), colour.ReplaceAllString(out.String(), "")); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// filledWith returns a result in which every text that others can choose is the one given.
func filledWith(text string) api.Result {
	ref := database.Ref{ID: text, Region: text}
	return api.Result{
		Outcome: api.Unfinished, Summary: text, Database: text, Engine: text, FromVersion: text, Route: []string{text},
		Members: []database.Member{{Node: database.Node{Ref: ref, Version: text, Status: text}}},
		Steps:   []api.Step{{Member: ref, Summary: text, Status: api.StepDone}},
		Created: []api.Created{{Remove: text}}, Restore: &api.Restore{Commands: []string{text}},
		HandBack: &api.HandBack{ToDo: []string{text}},
		Findings: api.Findings{{
			Severity: api.Blocker, Resource: text, Summary: text, Fix: text + "\n" + text, Objects: []string{text}, Source: text, Evidence: []string{text},
		}},
	}
}

const hostile = "a\x1b]0;title\a\x1b[2J\u009b2J\r\b\x00\x7f\u202eb"

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	r := filledWith(hostile)
	for name, show := range map[string]func(*Screen){
		"plan":     func(s *Screen) { s.Plan(r) },
		"ending":   func(s *Screen) { s.Ending(r, nil) },
		"history":  func(s *Screen) { s.History([]api.Brief{r.Brief()}) },
		"markdown": func(s *Screen) { s.Markdown(r) },
		"error":    func(s *Screen) { s.Error(errors.New(hostile + "\n" + hostile)) },
		"json":     func(s *Screen) { _ = s.JSON(r) },
	} {
		for _, columns := range []int{0, 80} {
			s, out := terminal(columns)
			show(s)
			if text := colour.ReplaceAllString(out.String(), ""); strings.ContainsAny(text, "\x1b\a\u009b\r\b\x00\x7f\u202e") || !strings.Contains(text, "title") {
				t.Errorf("%s in %d columns: %q", name, columns, text)
			}
		}
	}
}

func TestJSONLosesNothing(t *testing.T) {
	s, out := terminal(80)
	var got string
	if err := errors.Join(s.JSON(hostile+"<&>"), json.Unmarshal([]byte(out.String()), &got)); err != nil || got != hostile+"<&>" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNarrowTerminalWrapsProseButNotCommands(t *testing.T) {
	s, out := terminal(44)
	s.Plan(api.Result{
		Steps: []api.Step{
			{Member: database.Ref{Region: "us-east-1"}, Summary: "Take a snapshot"},
			{Member: database.Ref{Region: "eu-west-1"}, Summary: "Upgrade secondary orders-eu to 15.5", Outage: true},
		},
		Findings: api.Findings{api.Block("some-code", "orders", "A sentence that is a good deal too long for one line.",
			"Start it: aws rds start-db-cluster --db-cluster-identifier orders")},
	})
	wantText(t, out, `
  1.          us-east-1  Take a snapshot
  2.  OUTAGE  eu-west-1  Upgrade secondary
                         orders-eu to 15.5

blocker some-code  orders
  A sentence that is a good deal too long
  for one line.
  Fix: Start it:
    aws rds start-db-cluster --db-cluster-identifier orders

`)
}

func TestEndingRepeatsNothing(t *testing.T) {
	known := api.Warn("known", "app", "Said with the plan.", "Nothing.")
	blocker := api.Block("new", "app", "It broke.", "Nothing.", strings.Split(strings.Repeat("x ", 21)+"x", " ")...)
	blocker.ObjectsOmitted = 5
	s, out := terminal(0)
	s.Ending(api.Result{Outcome: api.Failed, Summary: "app is still on 15.4. It broke.", Findings: api.Findings{blocker, known}}, api.Findings{known})
	wantText(t, out, "blocker new  app\n  It broke.\n"+strings.Repeat("  - x\n", objectsShown)+"  - and 7 more\n\nFAILED\napp is still on 15.4.\n")
}
