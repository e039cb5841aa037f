package run

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

var noon = time.Date(2026, 5, 12, 12, 0, 0, 0, time.UTC)

// aboutToUpgrade returns a run whose only step is the minor of one instance, after some changes to it.
func aboutToUpgrade(changes ...func(*State)) *State {
	ref := database.Ref{Kind: database.KindInstance, ID: "app", Region: "us-east-1", ARN: "arn:app"}
	member := database.Member{Node: database.Node{Ref: ref, Version: "15.10", Status: database.Available}, Role: database.Primary}
	s := &State{StartedAt: noon, Phase: StartingPrimary}
	s.Begin(api.Request{Database: "app", TargetVersion: "15.12"})
	s.Production.Adopt(database.Database{Ref: ref, Engine: "postgres", Members: []database.Member{member}}, plan.Plan{
		From: "15.10", To: "15.12", Hops: []plan.Hop{{From: "15.10", To: "15.12"}},
		Steps: []api.Step{{Hop: 1, Action: api.UpgradeMember, Member: ref, Call: api.ModifyDBInstance, From: "15.10", To: "15.12", Outage: true, Status: api.StepPlanned}},
	})
	for _, change := range changes {
		change(s)
	}
	return s
}

func stepIs(status api.StepStatus) func(*State) {
	return func(s *State) { s.Production.Plan.Steps[0].Status = status }
}

func memberIs(version, status string) func(*State) {
	return func(s *State) {
		m := &s.Production.Database.Members[0]
		m.Version, m.Status = version, status
	}
}

func blockedBy(code api.Code) func(*State) {
	return func(s *State) { s.Production.Findings.Add(api.Block(code, "app", "It happened.", "Fix it.")) }
}

func window(text string) func(*State) { return func(s *State) { s.Request.Window = text } }
func changed(s *State)                { s.Production.MarkChanged(noon) }
func completed(s *State)              { s.Production.Status = Completed }
func needsApproval(s *State)          { s.Request.Approval = true }
func delayed(s *State)                { s.NoteDelay(2 * time.Hour) }
func crashed(s *State)                { s.Crash = &Crash{Error: "Lambda.Unknown"} }
func onTrial(s *State)                { s.BeginTrial(s.Production.Database, s.Production.Plan, noon) }

type changes = []func(*State)

func TestObstacleToAnOutage(t *testing.T) {
	firing := []api.Alarm{{Name: "errors", State: "ALARM"}}
	for name, tc := range map[string]struct {
		changes changes
		alarms  []api.Alarm
		want    Clearance
		blocker api.Code
	}{
		"nothing":                           {want: Cleared},
		"an open window":                    {changes: changes{window("11:00-13:00 UTC")}, want: Cleared},
		"a closed window":                   {changes: changes{window("09:00-11:00 UTC")}, want: BackToGates},
		"no approval yet":                   {changes: changes{needsApproval}, want: BackToGates},
		"an alarm":                          {alarms: firing, want: Stopped, blocker: api.AlarmNotOK},
		"a delay past startWithin":          {changes: changes{delayed}, want: Stopped, blocker: api.LateStart},
		"a delay where a window sets it":    {changes: changes{delayed, window("11:00-13:00 UTC")}, want: Cleared},
		"a busy member":                     {changes: changes{memberIs("15.10", "backing-up")}, want: Busy},
		"a stopped member":                  {changes: changes{memberIs("15.10", "stopped")}, want: Stopped, blocker: api.MemberUnavailable},
		"another version before any change": {changes: changes{memberIs("15.11", "available")}, want: BackToGates},
		"another version after one":         {changes: changes{memberIs("15.11", "available"), changed}, want: Stopped, blocker: api.PlanMoved},
		"closed gates in mid-hop":           {changes: changes{window("09:00-11:00 UTC"), stepIs(api.StepDone)}, alarms: firing, want: Cleared},
		"production's gates on a trial":     {changes: changes{window("09:00-11:00 UTC"), needsApproval, delayed, onTrial}, want: Cleared},
	} {
		t.Run(name, func(t *testing.T) {
			s := aboutToUpgrade(tc.changes...)
			got := s.ObstacleTo(s.Job().Database.Members, tc.alarms, noon)
			if got.Clearance != tc.want || got.Findings.Blocked() != (tc.blocker != "") || tc.blocker != "" && !got.Findings.Has(tc.blocker) {
				t.Errorf("got %+v, want the clearance %d and %q", got, tc.want, tc.blocker)
			}
		})
	}
}

func TestOutcome(t *testing.T) {
	for name, tc := range map[string]struct {
		changes changes
		want    api.Outcome
	}{
		"read back on the target":       {changes{changed, stepIs(api.StepDone), memberIs("15.12", "available"), completed}, api.Upgraded},
		"done, yet on the old version":  {changes{changed, stepIs(api.StepDone), completed}, api.Unfinished},
		"a dry run":                     {changes{func(s *State) { s.Request.DryRun = true }}, api.Planned},
		"no steps":                      {changes{func(s *State) { s.Production.Plan.Steps = nil }}, api.Unchanged},
		"blocked before any change":     {changes{blockedBy(api.QueuedChange)}, api.Refused},
		"cancelled before any change":   {changes{blockedBy(api.CancelledByPerson)}, api.Cancelled},
		"cancelled while RDS works":     {changes{changed, stepIs(api.StepRunning), blockedBy(api.CancelledByPerson)}, api.Unfinished},
		"rolled back":                   {changes{changed, stepIs(api.StepFailed), blockedBy(api.UpgradeRolledBack)}, api.Failed},
		"failed, and left broken":       {changes{changed, stepIs(api.StepFailed), memberIs("15.10", "failed"), blockedBy(api.MemberUnavailable)}, api.Unfinished},
		"a crash that may have sent it": {changes{crashed}, api.Unfinished},
		"a crash while planning":        {changes{crashed, func(s *State) { s.Phase = Planning }}, api.Refused},
	} {
		t.Run(name, func(t *testing.T) {
			s := aboutToUpgrade(tc.changes...)
			before := encode(t, s)
			if got := s.Result(s.Verdict(), noon); got.Outcome != tc.want {
				t.Errorf("got %s, want %s: %s", got.Outcome, tc.want, got.Summary)
			}
			if diff := cmp.Diff(before, encode(t, s)); diff != "" {
				t.Errorf("judging the run changed its state:\n%s", diff)
			}
		})
	}
}

func TestOnlyAYesToThisPlanApproves(t *testing.T) {
	for answer, want := range map[string]api.Code{
		`{"approved": true, "planId": "this", "by": "a DBA"}`:    "",
		`{"approved": true, "planId": "another", "by": "a DBA"}`: api.PlanMoved,
		`{"approved": false, "planId": "this", "by": "a DBA"}`:   api.CancelledByPerson,
		`{"Error": "States.Timeout"}`:                            api.ApprovalExpired,
		`"yes"`:                                                  api.ApprovalExpired,
	} {
		s := aboutToUpgrade(needsApproval)
		s.Production.Plan.ID, s.Gates.Answer = "this", []byte(answer)
		if s.TakeAnswer(); s.Production.Findings.Blocked() != (want != "") || want != "" && !s.Production.Findings.Has(want) {
			t.Errorf("%s gave %+v, want %q", answer, s.Production.Findings, want)
		}
	}
}

func TestTheDeadlineLeavesOutWaitsAtGates(t *testing.T) {
	s := aboutToUpgrade(changed)
	s.Obey(Hold{Phase: AwaitingWindow, Waiting: "the window"}, noon.Add(time.Hour))
	if blockers := s.Overdue(noon.Add(100 * time.Hour)); blockers != nil {
		t.Errorf("at the gate: %v", blockers)
	}
	s.Obey(Hold{}, noon.Add(101*time.Hour))
	if s.Overdue(noon.Add(135*time.Hour)) != nil || s.Overdue(noon.Add(136*time.Hour)) == nil {
		t.Error("the 36 hours should end 100 hours late")
	}
}

func TestNextStage(t *testing.T) {
	for _, tc := range []struct {
		phase         Phase
		handler, want Stage
	}{
		{Preparing, ToValidate, ToPrepare},
		{Preparing, ToPrepare, ToWait},
		{AwaitingWindow, ToPrepare, ToWait},
		{Upgrading, ToPrimary, ToPoll},
		{Upgrading, ToPoll, ToPoll},
		{SwitchingOver, ToPrepare, ToBlueGreen},
		{RemovingCopy, ToRehearse, ToWait},
		{Ending, ToLogs, ToReport},
		{Unknown, ToPoll, ToReport},
	} {
		if got := tc.phase.after(tc.handler); got != tc.want {
			t.Errorf("%s after %s leads to %s, want %s", tc.phase, tc.handler, got, tc.want)
		}
	}
}

func TestALargeStateIsCompressedAndStillSaysWhatItIsDoing(t *testing.T) {
	s := aboutToUpgrade(stepIs(api.StepRunning))
	s.Production.Plan.Steps[0].Summary = "Upgrade app"
	s.Request.DropParameters = strings.Fields(strings.Repeat("a_parameter ", 50_000))
	data := encode(t, s)
	var back State
	if err := json.Unmarshal([]byte(data), &back); err != nil || len(data) > 4096 || !strings.Contains(data, "Under way: Upgrade app.") {
		t.Fatalf("%d bytes, %v: %.500s", len(data), err, data)
	}
	if diff := cmp.Diff(s, &back); diff != "" {
		t.Errorf("(-written +read)\n%.2000s", diff)
	}
}

func TestAStateOfALaterReleaseIsRefused(t *testing.T) {
	if err := json.Unmarshal([]byte(`{"schemaVersion": 3}`), new(State)); err == nil || !strings.Contains(err.Error(), "update stepup") {
		t.Errorf("got %v", err)
	}
}

func encode(t *testing.T, s *State) string {
	t.Helper()
	data, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
