package bluegreen

import (
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
)

func TestWhenGreenIsRemoved(t *testing.T) {
	cancelled := blockedBy(api.CancelledByPerson)
	trialEndsWith := func(code api.Code) change {
		return func(s *run.State) {
			s.BeginTrial(databaseOf("db:orders-green-abc", "available", "13.20"), route(), start)
			blockedBy(code)(s)
			Strategy{}.EndTrial(s, start)
		}
	}
	for name, tc := range map[string]struct {
		state *run.State
		want  bool
	}{
		"cancelled":                     {stateOf(cancelled), true},
		"failed":                        {stateOf(greenFailed), true},
		"broken by its own upgrade":     {stateOf(trialEndsWith(api.MemberUnavailable)), true},
		"only kept waiting":             {stateOf(trialEndsWith(api.DatabaseBusy)), false},
		"only interrupted":              {stateOf(trialEndsWith(api.StepCrashed)), false},
		"sound, at a closed gate":       {stateOf(blockedBy(api.OutsideWindow)), false},
		"another run holds the lock":    {stateOf(greenFailed, blockedBy(api.Locked)), false},
		"it may be becoming production": {stateOf(cancelled, switching(api.StepRequested, 1)), false},
	} {
		if got := unwanted(tc.state); got != tc.want {
			t.Errorf("%s: unwanted is %t", name, got)
		}
	}
}

func TestVerdict(t *testing.T) {
	crashed := func(s *run.State) { s.Crash = &run.Crash{} }
	removed := func(s *run.State) { s.ForgetCreated("bgd-1") }
	type verdict struct{ atWork, attempted, greenKept bool }
	for name, tc := range map[string]struct {
		state *run.State
		want  verdict
	}{
		"no deployment":             {stateOf(removed, func(s *run.State) { s.Green = nil }), verdict{}},
		"stopped with green intact": {stateOf(steady), verdict{greenKept: true}},
		"green failed, and is gone": {stateOf(greenFailed, removed), verdict{attempted: true}},
		"the switchover was undone": {stateOf(switching(api.StepFailed, 3)), verdict{attempted: true, greenKept: true}},
		"crashed while building":    {stateOf(crashed), verdict{greenKept: true}},
		"crashed at a closed gate":  {stateOf(crashed, steady, func(s *run.State) { s.Gates.PausedAt = start }), verdict{greenKept: true}},
		"completed":                 {stateOf(steady, crashed, func(s *run.State) { s.Production.Status = run.Completed }), verdict{}},
		// Nobody may be told to delete a green that could be production by now.
		"switching over":     {stateOf(switching(api.StepRunning, 1)), verdict{atWork: true}},
		"crashed when ready": {stateOf(crashed, steady), verdict{atWork: true}},
	} {
		v := Strategy{}.Verdict(tc.state)
		if got := (verdict{v.AtWork, v.Attempted, v.Findings.Has(api.GreenKept)}); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}
