package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/statemachine"
)

// A recording is a whole execution of version 1: its calls to RDS, and its state on the way.
type recording struct {
	Scenario json.RawMessage `json:"scenario"`
	PlanID   string          `json:"planId"`
	Writes   []write         `json:"writes"`
	Stops    []struct {
		At time.Time `json:"at"`
		// Writes is how many had been made by then.
		Writes int             `json:"writes"`
		In     string          `json:"in"`
		State  json.RawMessage `json:"state"`
	} `json:"stops"`
}

func eachRecording(t *testing.T, test func(*testing.T, recording)) {
	t.Parallel()
	for _, path := range glob(t, golden+"/executions/*.json") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, decode[recording](t, read(t, path)))
		})
	}
}

// The calls hold the tags, and the names derived for groups, snapshots, copies and deployments.
func TestPlanIDsAndCallsAreThoseOfVersion1(t *testing.T) {
	eachRecording(t, func(t *testing.T, r recording) {
		scenario := parseScenario(t, r.Scenario)
		world := newWorld(t, scenario)
		ended, err := world.Execute(t.Context(), scenario.Request)
		check(t, err)
		if ended.Result.PlanID != r.PlanID {
			t.Errorf("the plan's id is %s, and was %s", ended.Result.PlanID, r.PlanID)
		}
		var was, is []string
		for _, w := range r.Writes {
			was = append(was, timeless(w.Region+" "+w.Form))
		}
		for _, c := range world.RDS.Calls() {
			if c.Write && c.ErrorCode == "" {
				is = append(is, timeless(c.Region+" "+c.Params.Encode()))
			}
		}
		if diff := cmp.Diff(was, is); diff != "" {
			t.Errorf("(-version 1 +today)\n%s", diff)
		}
	})
}

// moments are the times in the values of tags, and in the names of RDS's own snapshots.
var moments = regexp.MustCompile(`2026-\d\d-\d\d[-T0-9%AZ]+`)

func timeless(call string) string { return moments.ReplaceAllString(call, "TIME") }

// An execution keeps the definition that it began with, and may meet today's functions.
func TestAnExecutionOfVersion1CarriesOnFromAnyState(t *testing.T) {
	definitions := []string{string(read(t, golden+"/upgrade.asl.json")), statemachine.Upgrade}
	eachRecording(t, func(t *testing.T, r recording) {
		for i, stop := range r.Stops {
			t.Run(fmt.Sprint(i, " ", stop.In), func(t *testing.T) {
				world := replay(t, r.Scenario, r.Writes[:stop.Writes], stop.At)
				result := carryOn(t, world, definitions[i%2], stop.In, stop.State)
				changes := func(form string) bool {
					return strings.Contains(form, "EngineVersion=") || strings.Contains(form, "Action=Switchover")
				}
				was := len(slices.DeleteFunc(slices.Clone(r.Writes), func(w write) bool { return !changes(w.Form) }))
				is := 0
				for _, c := range world.RDS.Calls() {
					if c.Write && c.ErrorCode == "" && changes(c.Params.Encode()) {
						is++
					}
				}
				if result.Outcome != api.Upgraded || result.PlanID != r.PlanID || is != was {
					t.Errorf("it ended %s with the plan %s, after %d upgrades and switchovers where version 1 made %d: %s", result.Outcome, result.PlanID, is, was, result.Summary)
				}
			})
		}
	})
}

// hurried lets no wait be shorter than a minute, which saves most polls.
type hurried struct{ asl.Clock }

func (c hurried) Sleep(ctx context.Context, d time.Duration) error {
	return c.Clock.Sleep(ctx, max(d, time.Minute))
}

// carryOn runs a definition from one of its states.
func carryOn(t *testing.T, world *local.World, text, from string, state []byte) api.Result {
	t.Helper()
	definition := decode[struct {
		StartAt string
		States  map[string]json.RawMessage
	}](t, []byte(text))
	definition.States[definition.StartAt] = encode(t, struct{ Type, Next string }{"Pass", from})
	definition.States["Back to the start"] = json.RawMessage(`{"Type": "Choice", "Choices": [{"Variable": "$.next", "StringEquals": "never", "Next": "ValidateTargetVersion"}], "Default": "` + definition.StartAt + `"}`)
	definition.StartAt = "Back to the start" // so that every state is still within reach
	names := map[string]string{"Partition": "aws"}
	for name := range world.Handlers {
		names[name] = name
	}
	machine, err := asl.Parse(string(encode(t, definition)), names)
	check(t, err)
	ended, err := machine.Run(t.Context(), asl.Execution{
		Input: state, Clock: hurried{world.Clock},
		Invoke: func(ctx context.Context, function string, payload []byte) ([]byte, error) {
			return world.Handlers[function](ctx, payload)
		},
	})
	if err != nil || !ended.Succeeded {
		t.Fatalf("it failed: %v %s %.600s", err, ended.Error, ended.Cause)
	}
	return decode[api.Result](t, ended.Output)
}
