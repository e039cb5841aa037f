package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/cli/display"
)

// The action's script runs around a stepup that prints a given result.
func TestTheActionOutputsThePlanID(t *testing.T) {
	var action struct {
		Outputs map[string]struct{ Value string }
		Runs    struct{ Steps []struct{ Run string } }
	}
	text, err := os.ReadFile("../action.yml")
	must(t, err)
	must(t, yaml.Unmarshal(text, &action))
	if got := action.Outputs["plan-id"].Value; !strings.Contains(got, "steps.stepup.outputs.plan-id") {
		t.Errorf("the output plan-id is %q", got)
	}
	for outcome, want := range map[api.Outcome]string{api.Planned: "plan-id=0a1b-2c3d\n", api.Refused: "plan-id=\n"} {
		dir := t.TempDir()
		var report strings.Builder
		display.NewScreen(&report).Markdown(api.Result{Outcome: outcome, PlanID: "0a1b-2c3d"})
		must(t, os.WriteFile(filepath.Join(dir, "stepup"), []byte("#!/bin/sh\nprintf %s \"$PRINTED\"\n"), 0o755))
		script := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", action.Runs.Steps[len(action.Runs.Steps)-1].Run)
		script.Dir, script.Env = dir, []string{
			"PATH=" + os.Getenv("PATH"), "RUNNER_TEMP=" + dir, "GITHUB_OUTPUT=outputs", "GITHUB_STEP_SUMMARY=summary",
			"COMMAND=plan", "REQUEST=request.yaml", "PRINTED=" + report.String(),
		}
		must(t, script.Run())
		outputs, err := os.ReadFile(filepath.Join(dir, "outputs"))
		must(t, err)
		if !strings.Contains(string(outputs), want) {
			t.Errorf("a plan that is %s gives the outputs\n%s", outcome, outputs)
		}
	}
}
