package display

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// upgrading returns the state of a run that starts now, with one step.
func upgrading() (*run.State, *api.Step) {
	ref := database.Ref{ID: "app", Region: "us-east-1", ARN: "arn"}
	s := &run.State{
		StartedAt: time.Now(),
		Production: run.Job{
			Database: database.Database{Members: []database.Member{{Node: database.Node{Ref: ref, Version: "15.4", Status: "upgrading"}, Role: database.Primary}}},
			Plan:     plan.Plan{Steps: []api.Step{{Action: api.UpgradeMember, Member: ref, To: "15.5", Status: api.StepPlanned}}},
		},
	}
	return s, &s.Production.Plan.Steps[0]
}

func show(t *testing.T, p *Progress, s *run.State) {
	t.Helper()
	input, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	p.Show(input)
}

func TestPlainProgressTellsEachChangeOnceAndIsNeverLongSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen, out := terminal(0)
		p := screen.Progress(time.Now)
		s, step := upgrading()
		p.Show([]byte(`"not a state"`))
		s.Production.Waiting = "app is backing-up"
		show(t, p, s)
		step.Begin(api.StepRunning, time.Now())
		show(t, p, s)
		show(t, p, s)
		time.Sleep(20 * time.Minute)
		step.End(api.StepDone, time.Now())
		time.Sleep(time.Minute)
		show(t, p, s)
		p.Close()
		wantText(t, out, `
  0:00:00       waiting: app is backing-up
  0:00:00  app  upgrade to 15.5 under way
  0:09:00       still watching
  0:18:00       still watching
  0:20:00  app  upgrade to 15.5 done in 20m0s

`)
	})
}

func TestLiveTableTicksFitsAndIsErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		screen, out := terminal(45)
		p := screen.Progress(time.Now)
		s, step := upgrading()
		step.Begin(api.StepRunning, time.Now())
		show(t, p, s)
		time.Sleep(1500 * time.Millisecond)
		p.Close()

		const erase = "\x1b[3F\x1b[J"
		frames := strings.Split(colour.ReplaceAllString(out.String(), ""), erase)
		if len(frames) != 3 || frames[2] != "\n" {
			t.Fatalf("want two frames, each erased: %q", frames)
		}
		lines := strings.Split(strings.TrimSuffix(frames[1], "\n"), "\n")
		if len(lines) != 3 || lines[1] != "  app  us-east-1  primary  15.4  upgrading  " || strings.TrimSpace(lines[2]) != "0:00:01 elapsed" {
			t.Errorf("the second frame is %q", lines)
		}
	})
}
