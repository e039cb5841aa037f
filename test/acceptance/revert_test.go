package acceptance

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

const (
	wayBack    = "wayBack: 24h"
	revert     = "revert: true"
	acceptLoss = "acceptLostWrites: true"
)

// about returns a request for the database "app" that has no target. Its fields are in YAML.
func about(fields ...string) []byte {
	request := map[string]any{"database": "app"}
	if err := yaml.Unmarshal([]byte(strings.Join(fields, "\n")), &request); err != nil {
		panic(err)
	}
	return must(json.Marshal(request))
}

// servers stand for the inside of old blue and production. Real ones are tested in test/live.
type servers struct {
	answers map[sqltask.Action]sqltask.Answer
	errors  map[sqltask.Action]error
	tasks   []sqltask.Action
}

func (s *servers) run(_ context.Context, task sqltask.Task) (sqltask.Answer, error) {
	s.tasks = append(s.tasks, task.Action)
	return s.answers[task.Action], s.errors[task.Action]
}

func withServers(t *testing.T, scenario string) (account, *servers) {
	a, inside := open(t, parse(t, scenario)), &servers{answers: map[sqltask.Action]sqltask.Answer{}, errors: map[sqltask.Action]error{}}
	a.Workflow.Inspector, a.Workflow.SQL = &inspector{}, inside.run
	return a, inside
}

// followed returns an account whose app has been upgraded with a way back.
func followed(t *testing.T, scenario string) (account, *servers) {
	a, inside := withServers(t, scenario)
	equal(t, a.run(to("16.8", major, blueGreen, sql, wayBack)).want(api.Upgraded).WayBack.Kind, api.ByReplication)
	inside.tasks = nil
	return a, inside
}

func (a account) sweepWayBacks() string {
	return strings.Join(must(handlers.Sweep(a.t.Context(), a.Workflow)), "\n")
}

// names returns the version of each of the account's databases, by name.
func (a account) versions() map[string]string {
	versions := map[string]string{}
	for _, db := range a.RDS.Databases() {
		name, _, _ := strings.Cut(db.ID, "-upgraded-")
		if name != db.ID {
			name += " set aside"
		}
		versions[name] = db.Version
	}
	return versions
}

func TestARevertGivesEveryMemberItsNameBack(t *testing.T) {
	t.Parallel()
	for account, members := range map[string][]string{blueAurora: list("app", "app-1", "app-2"), bluePostgres: list("app", "read")} {
		a, inside := followed(t, account)
		planned := a.run(about(revert, dryRun)).want(api.Planned)
		wroteNothing(t, planned)
		r := a.run(about(revert, "planId: "+planned.PlanID)).want(api.Reverted, "warning set-aside-kept billed")
		want := map[string]string{}
		for _, name := range members {
			want[name], want[name+" set aside"] = "15.10", "16.8"
		}
		equal(t, a.versions(), want)
		equal(t, r.HandBack.Terraform[0].Values["engine_version"], "15.10")
		equal(t, inside.tasks[1:], []sqltask.Action{sqltask.CheckRevert, sqltask.Compare, sqltask.StopWrites, sqltask.Release, sqltask.CheckOpen, sqltask.Retire})
		r.wantFree()
		a.run(about(revert)).want(api.Unchanged)
	}
}

func TestARevertWithoutAWayBackNeedsConsent(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, blueMySQL))
	a.run(about(revert)).want(api.Refused, "blocker nothing-to-revert history")
	upgraded := a.run(greenMinor).want(api.Upgraded)
	switched := a.accepted("SwitchoverBlueGreenDeployment")[0].Time.Format(time.RFC3339)
	contains(t, upgraded.WayBack.Summary, switched, "stepup revert --database app")
	wroteNothing(t, a.run(about(revert)).want(api.Refused, "blocker writes-lost --accept-lost-writes "+switched))
	a.run(about(revert, acceptLoss)).want(api.Reverted, "warning writes-lost "+switched)
	a.wantSettings("app", "read_only", "0")
	equal(t, a.truth("read").ParameterGroup, "default.mysql8.0")
}

func TestWhatCannotHaveAWayBackIsRefusedAtPlanning(t *testing.T) {
	t.Parallel()
	for why, tc := range map[string]struct{ account, target, duration string }{
		"global":   {blueGlobal, "16.8", wayBack},
		"physical": {bluePostgres, "15.12", wayBack},
		"168":      {blueMySQL, "8.4", "wayBack: 169h"},
		"majors":   {twoHops, "8.4", wayBack},
	} {
		a, _ := withServers(t, tc.account)
		wroteNothing(t, a.run(to(tc.target, major, blueGreen, sql, tc.duration)).want(api.Refused, "blocker way-back-unsupported "+why))
	}
	a, inside := withServers(t, bluePostgres)
	inside.errors[sqltask.CheckWayBack] = errors.New("no route")
	wroteNothing(t, a.run(to("16.8", major, blueGreen, sql, wayBack)).want(api.Refused, "blocker check-skipped route"))
}

func TestAWayBackThatCannotBePreparedStopsTheSwitchover(t *testing.T) {
	t.Parallel()
	a, inside := withServers(t, bluePostgres)
	inside.errors[sqltask.Publish] = errors.New("no route")
	a.run(to("16.8", major, blueGreen, sql, wayBack)).want(api.Refused, "blocker way-back-unsupported route")
	equal(t, a.callsOf("SwitchoverBlueGreenDeployment"), nil)
	equal(t, inside.tasks[len(inside.tasks)-1], sqltask.Unpublish)
}

func TestAWayBackThatADeadRunHadPreparedIsOpened(t *testing.T) {
	t.Parallel()
	for by, finish := range map[string]func(account){
		"the same request": func(a account) { a.run(to("16.8", major, blueGreen, sql, wayBack)).want(api.Upgraded) },
		"the sweep":        func(a account) { contains(t, a.sweepWayBacks(), "follows it") },
	} {
		t.Run(by, func(t *testing.T) {
			a, inside := withServers(t, bluePostgres)
			a.runUntil(to("16.8", major, blueGreen, sql, wayBack), a.untilGreenIs("SWITCHOVER_IN_PROGRESS"))
			a.wait(time.Hour)
			inside.tasks = nil
			finish(a)
			equal(t, inside.tasks, []sqltask.Action{sqltask.Follow})
			a.run(about(revert)).want(api.Reverted)
		})
	}
}

func TestTheSweepTellsOnceOfAStuckWayBackAndRemovesItInTime(t *testing.T) {
	t.Parallel()
	a, inside := followed(t, bluePostgres)
	told := a.page(nil)
	inside.answers[sqltask.Watch] = sqltask.Answer{Trouble: "a duplicate key"}
	a.sweepWayBacks()
	a.sweepWayBacks()
	equal(t, len(told.troubles), 1)
	contains(t, told.troubles[0], "stuck", "a duplicate key")
	a.run(to("17", major, blueGreen)).want(api.Refused, "blocker way-back-open keep")
	a.wait(24 * time.Hour)
	contains(t, a.sweepWayBacks(), "Removed the replication")
	equal(t, a.sweepWayBacks(), "")
	equal(t, a.RDS.Deletions(), nil)
	a.run(about(revert)).want(api.Refused, "blocker writes-lost")
}

func TestARevertThatFailsBeforeTheNamesMoveOpensProductionAgain(t *testing.T) {
	t.Parallel()
	const denied = "faults: {calls: [{kind: access-denied, action: ModifyDBCluster, resource: app, count: 1}]}"
	for name, tc := range map[string]struct {
		more string
		stop sqltask.Answer
		err  error
	}{
		"a difference":       {stop: sqltask.Answer{Findings: api.Findings{api.Block(api.WritesLost, "", "Rows differ.", "Accept it.")}}},
		"a lost connection":  {err: errors.New("connection reset")},
		"a rename is denied": {more: denied},
	} {
		t.Run(name, func(t *testing.T) {
			a, inside := followed(t, blueAurora+tc.more)
			inside.answers[sqltask.StopWrites], inside.errors[sqltask.StopWrites] = tc.stop, tc.err
			a.run(about(revert)).want(api.Refused, "warning revert-failed again")
			equal(t, inside.tasks[len(inside.tasks)-1], sqltask.Reopen)
			equal(t, a.truth("app").Version, "16.8")
			clear(inside.answers)
			clear(inside.errors)
			a.run(about(revert)).want(api.Reverted)
		})
	}
}

func TestARevertThatIsAbortedAfterAnyWriteIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	a, _ := followed(t, blueAurora)
	writes := func() int {
		return len(where(a.RDS.Calls(), func(c simulator.Call) bool { return c.Write && c.ErrorCode == "" }))
	}
	var outcomes []api.Outcome
	for !slices.Contains(outcomes, api.Reverted) && len(outcomes) < 20 {
		before := writes()
		outcomes = append(outcomes, a.runUntil(about(revert), func(execution) bool { return writes() > before }).Outcome)
		a.wait(10 * time.Minute)
	}
	if !slices.Contains(outcomes, api.Unfinished) || a.truth("app").Version != "15.10" {
		t.Errorf("the runs ended %v, and left %v", outcomes, a.versions())
	}
}

func TestARevertWaitsForItsWindowAndApproval(t *testing.T) {
	t.Parallel()
	a, inside := followed(t, bluePostgres)
	a.page(func(plan api.Result) { a.answer(plan, true) })
	r := a.run(about(revert, needApproval, "window: 20:00-21:00 UTC")).want(api.Reverted)
	equal(t, where(r.calls, func(c simulator.Call) bool { return c.Write && c.Time.Hour() != 20 }), nil)
	equal(t, len(where(inside.tasks, func(action sqltask.Action) bool { return action == sqltask.Compare })), 1)
}

func TestAnAlarmAfterTheUpgradePointsToTheWayBack(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, postgres+"alarms: [{name: errors}]\nhappenings: [{onCall: ModifyDBInstance, alarm: errors, state: ALARM}]"))
	a.run(to("15.12", "alarms: [errors]")).want(api.Upgraded, "warning alarm-not-ok revert --accept-lost-writes")
}
