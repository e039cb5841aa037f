package acceptance

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

const (
	// twoHops reaches 8.4 through 8.0.
	twoHops           = "instances: [{id: app, engine: mysql, version: '5.7.44'}]\n"
	secondaryUnderWay = `globalClusters:
  - {id: app, engine: aurora-postgresql, version: "15.10", members: [{id: east}, {id: eu, region: eu-west-1, upgrading: {to: "15.12"}}]}
`
	needApproval = "approval: true"
	// firstRun is the name of an account's first execution.
	firstRun = "simulated-1"
)

// beginning checks when each upgrade was asked for: within five minutes of a time in 2026, in UTC.
func beginning(times ...string) func(*testing.T, execution) {
	return func(t *testing.T, r execution) {
		upgrades := r.RDS.Upgrades()
		if len(upgrades) != len(times) {
			t.Fatalf("RDS made %d upgrades, want %d", len(upgrades), len(times))
		}
		for i, u := range upgrades {
			if late := u.Accepted.Sub(must(time.Parse("2006 Jan 2 15:04", "2026 "+times[i]))); late < 0 || late > 5*time.Minute {
				t.Errorf("%s was sent at %v, want just after %s", u.Resource, u.Accepted, times[i])
			}
		}
	}
}

var minorSent = list("ModifyDBInstance app 15.12")

// Every account starts on Tuesday 12 May at 09:00 UTC.
func TestWindows(t *testing.T) {
	tell(t, map[string]story{
		"open now": {account: postgres, request: to("15.12", "window: 08:00-10:00 UTC"), sent: minorSent, then: beginning("May 12 09:00")},
		"its own": {
			account: instance("window: 'wed:03:00-wed:03:30'"), request: to("15.12", "window: maintenance"), sent: minorSent, then: beginning("May 13 03:00"),
		},
		"stated, and longer away than the deadline": {
			account: postgres, request: to("15.12", "window: sun:02:00-sun:04:00 Europe/Paris"), sent: minorSent, then: beginning("May 17 00:00"),
		},
		"daily": {account: postgres, request: to("15.12", "window: 07:00-08:00 UTC"), sent: minorSent, then: beginning("May 13 07:00")},
		"wrapping": {
			account: postgres, request: to("15.12", "window: sat:23:00-tue:09:30 UTC"), sent: minorSent, then: beginning("May 12 09:00"),
		},
		"a dry run does not wait": {
			account: postgres, request: to("15.12", "window: 07:00-08:00 UTC", dryRun), outcome: api.Planned,
			findings: list("info outside-window 13 May 07:00"), then: lasting(0, 0),
		},
		"nothing to do does not wait": {
			account: postgres, request: to("15.10", "window: 07:00-08:00 UTC"), outcome: api.Unchanged, then: lasting(0, 0),
		},
		"closing during the snapshot": {
			account: postgres, request: to("15.12", "window: 08:00-09:01 UTC"), outcome: api.Refused, findings: list("blocker outside-window snapshot"),
		},
		"a hop once begun is finished": {
			account: global, request: to("15.12", "window: 08:00-09:05 UTC"),
			sent: list("ModifyDBCluster eu 15.12", "ModifyDBCluster west 15.12", "ModifyDBCluster east 15.12"), then: lasting(0, time.Hour),
		},
		"someone else upgrades it during the wait": {
			account: postgres + "happenings: [{after: 1h, database: app, autoMinor: '15.12'}]", request: to("15.12", "window: 12:00-13:00 UTC"),
			findings: list("info upgrade-adopted"), then: wroteNothing,
		},
		"a queued target is not applied outside it": {
			account: instance("pending: {version: '15.12'}"), request: to("15.12", "window: 12:00-13:00 UTC"), sent: minorSent,
			then: lasting(3*time.Hour, 4*time.Hour),
		},
		"someone queues a change during the wait": {
			account: postgres + "happenings: [{after: 1h, database: app, queue: {class: db.m5.xlarge}}]", request: to("15.12", "window: 12:00-13:00 UTC"),
			outcome: api.Refused, findings: list("blocker queued-change"), then: wroteNothing,
		},
	})
}

func TestWindowOnTheDayThatClocksGoForward(t *testing.T) {
	t.Parallel()
	scenario := parse(t, postgres)
	scenario.Date = time.Date(2026, 3, 8, 5, 0, 0, 0, time.UTC)
	beginning("Mar 8 07:00")(t, open(t, scenario).run(to("15.12", "window: sun:02:00-sun:04:00 America/New_York")).want(api.Upgraded))
}

func TestWindowBetweenHops(t *testing.T) {
	t.Parallel()
	request := to("8.4", major, "window: 09:00-09:10 UTC", "deadline: 2h")
	beginning("May 12 09:00", "May 13 09:00")(t, open(t, parse(t, twoHops)).run(request).want(api.Upgraded))

	r := open(t, parse(t, twoHops+"happenings: [{after: 5h, database: app, queue: {class: db.m5.xlarge}}]")).run(request)
	beginning("May 12 09:00")(t, r.want(api.Unfinished, "blocker queued-change"))
}

// A pager is the people who are told.
type pager struct {
	endings []api.Outcome
	plans   []api.Result
	// onAsked is what they do about a request for approval.
	onAsked  func(plan api.Result)
	troubles []string
	err      error
}

func (p *pager) Ended(_ context.Context, result api.Result) error {
	p.endings = append(p.endings, result.Outcome)
	return p.err
}

func (p *pager) WayBackInTrouble(_ context.Context, about api.Result) error {
	p.troubles = append(p.troubles, about.Summary)
	return p.err
}

func (p *pager) ApprovalWanted(_ context.Context, plan api.Result, _ time.Time) error {
	p.plans = append(p.plans, plan)
	if p.onAsked != nil {
		p.onAsked(plan)
	}
	return p.err
}

func (a account) page(onAsked func(plan api.Result)) *pager {
	p := &pager{onAsked: onAsked}
	a.Workflow.Notifier = p
	return p
}

func (a account) answer(plan api.Result, approved bool) {
	approval, _, err := a.Store.Approval(a.t.Context(), plan.Execution)
	if err == nil {
		err = a.Store.Decide(a.t.Context(), approval.Token, api.Decision{Approved: approved, PlanID: plan.PlanID, By: "ada"})
	}
	if err != nil {
		a.t.Error(err)
	}
}

func (a account) cancel() {
	if err := a.Store.Cancel(a.t.Context(), firstRun, "bob"); err != nil {
		a.t.Error(err)
	}
}

func TestApproval(t *testing.T) {
	t.Parallel()
	yesAfter := func(d time.Duration) func(account, api.Result) {
		return func(a account, plan api.Result) { a.wait(d); a.answer(plan, true) }
	}
	for name, tc := range map[string]struct {
		account  string
		request  []byte
		people   func(account, api.Result)
		outcome  api.Outcome
		findings []string
	}{
		"yes":               {postgres, to("15.12", needApproval), yesAfter(0), api.Upgraded, nil},
		"yes, for two hops": {twoHops, to("8.4", major, needApproval), yesAfter(0), api.Upgraded, nil},
		"yes, days later":   {postgres, to("15.12", needApproval, "approvalTimeout: 72h"), yesAfter(48 * time.Hour), api.Upgraded, nil},
		"yes, and a window": {postgres, to("15.12", needApproval, "window: 12:00-13:00 UTC"), yesAfter(time.Hour), api.Upgraded, nil},
		"no": {
			postgres, to("15.12", needApproval), func(a account, plan api.Result) { a.answer(plan, false) }, api.Cancelled, list("blocker cancelled ada rejected"),
		},
		"silence": {
			postgres, to("15.12", needApproval, "approvalTimeout: 1h"), func(account, api.Result) {}, api.Refused, list("blocker approval-expired 1h"),
		},
		"silence, with the target queued": {
			instance("pending: {version: '15.12'}"), to("15.12", needApproval, "approvalTimeout: 1h"), func(account, api.Result) {}, api.Refused, nil,
		},
		"yes, after a secondary that was under way": {
			secondaryUnderWay, to("15.12", needApproval), yesAfter(0), api.Upgraded, nil,
		},
		"yes to another plan": {
			postgres, to("15.12", needApproval), func(a account, plan api.Result) { plan.PlanID = "other"; a.answer(plan, true) },
			api.Refused, list("blocker plan-moved ada other"),
		},
		"yes to a plan that has moved": {
			global + "happenings: [{after: 1h, database: eu, failover: true}]", to("15.12", needApproval), yesAfter(2 * time.Hour),
			api.Refused, list("blocker plan-moved"),
		},
		"cancelled by someone who cannot answer": {
			postgres, to("15.12", needApproval, "approvalTimeout: 1h"), func(a account, _ api.Result) { a.cancel() }, api.Cancelled, list("blocker cancelled bob"),
		},
		"cancelled, and then approved": {
			postgres, to("15.12", needApproval), func(a account, plan api.Result) { a.cancel(); a.answer(plan, true) }, api.Cancelled, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, parse(t, tc.account))
			told := a.page(func(plan api.Result) { equal(t, a.writeCount(), 0); tc.people(a, plan) })
			r := a.run(tc.request).want(tc.outcome, tc.findings...)
			equal(t, told.endings, []api.Outcome{tc.outcome})
			if len(told.plans) != 1 || told.plans[0].Outcome != api.Planned {
				t.Fatalf("people were asked about %+v, want one plan", told.plans)
			}
			if tc.outcome == api.Upgraded {
				equal(t, r.Approval, &api.Decision{Approved: true, PlanID: r.PlanID, By: "ada"})
			} else {
				wroteNothing(t, r)
			}
		})
	}
}

func TestAlarms(t *testing.T) {
	const watch, quiet = "alarms: [Errors]", "alarms: [{name: Errors}]\n"
	tell(t, map[string]story{
		"OK": {account: postgres + quiet, request: to("15.12", watch), sent: minorSent, then: func(t *testing.T, r execution) {
			equal(t, r.Alarms, []api.Alarm{{Name: "Errors", State: "OK", AfterHop: 1}})
		}},
		"each that is not OK": {
			account: postgres + "alarms: [{name: Errors, state: ALARM, composite: true}, {name: Lag, state: INSUFFICIENT_DATA}]",
			request: to("15.12", "alarms: [Errors, Lag, errors]"), outcome: api.Refused, then: wroteNothing,
			findings: list("blocker alarm-not-ok Errors ALARM", "blocker alarm-not-ok Lag INSUFFICIENT_DATA", "blocker alarm-not-ok errors letter us-east-1"),
		},
		"a log alarm": {account: postgres + "alarms: [{name: Errors, log: true}]", request: to("15.12", watch), sent: minorSent},
		"another account's, with a namesake in this one": {
			account: postgres + quiet, request: to("15.12", "alarms: ['arn:aws:cloudwatch:us-east-1:210987654321:alarm:Errors']"),
			outcome: api.Refused, findings: list("blocker alarm-not-ok 210987654321 database's account"), then: wroteNothing,
		},
		"in another region": {
			account: postgres + "alarms: [{name: Errors, region: eu-west-1, state: ALARM}]",
			request: to("15.12", "alarms: ['arn:aws:cloudwatch:eu-west-1:123456789012:alarm:Errors']"), outcome: api.Refused, findings: list("blocker alarm-not-ok ALARM"),
		},
		"unreadable": {
			account: postgres + quiet + "faults: {calls: [{kind: access-denied, action: DescribeAlarms}]}", request: to("15.12", watch),
			outcome: api.Refused, findings: list("blocker access-denied DescribeAlarms"), then: wroteNothing,
		},
		"raised during the snapshot": {
			account: postgres + quiet + "happenings: [{after: 1m, alarm: Errors}]", request: to("15.12", watch),
			outcome: api.Refused, findings: list("blocker alarm-not-ok"),
		},
		"cleared before the window": {
			account: postgres + "alarms: [{name: Errors, state: ALARM}]\nhappenings: [{after: 1h, alarm: Errors, state: OK}]",
			request: to("15.12", watch, "window: 12:00-13:00 UTC"), sent: minorSent,
			then: func(t *testing.T, r execution) { equal(t, r.Findings.Has(api.AlarmNotOK), false) },
		},
		"raised in the middle of a hop": {
			account: global + quiet + "happenings: [{onCall: ModifyDBCluster, alarm: Errors}]", request: to("15.12", watch),
			sent: list("ModifyDBCluster eu 15.12", "ModifyDBCluster west 15.12", "ModifyDBCluster east 15.12"), findings: list("warning alarm-not-ok after hop"),
		},
	})
}

func TestAlarmStopsTheNextHop(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, twoHops+"alarms: [{name: Errors}]\nhappenings: [{onCall: ModifyDBInstance, alarm: Errors}]"))
	equal(t, len(a.run(to("8.4", major, "alarms: [Errors]")).want(api.Unfinished, "blocker alarm-not-ok").sent()), 1)
}

// once returns a hook for runUntil that acts on first entering a state, and lets the run go on.
func once(state string, act func()) func(execution) bool {
	return func(r execution) bool {
		if slices.Index(r.states, state) == len(r.states)-1 {
			act()
		}
		return false
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	minor := to("15.12")
	for name, tc := range map[string]struct {
		account, state string
		request        []byte
		outcome        api.Outcome
		upgrades       int
	}{
		"at planning":             {global, "ValidateTargetVersion", minor, api.Cancelled, 0},
		"waiting for a window":    {global, "WaitToPrepare", to("15.12", "window: 07:00-08:00 UTC"), api.Cancelled, 0},
		"asking for approval":     {global, "AwaitApproval", to("15.12", needApproval), api.Cancelled, 0},
		"during the snapshot":     {global, "WaitToPrepare", minor, api.Cancelled, 0},
		"before the secondaries":  {global, "UpgradeSecondary", minor, api.Cancelled, 0},
		"during the secondaries":  {global, "PollStatus", minor, api.Unfinished, 2},
		"during the first of two": {global, "PollStatus", to("15.12", "secondaries: one-at-a-time"), api.Unfinished, 1},
		"before the primary":      {global, "UpgradePrimary", minor, api.Unfinished, 2},
		"during the first hop":    {twoHops, "PollStatus", to("8.4", major), api.Unfinished, 1},
		"too late to matter":      {postgres, "PollStatus", minor, api.Upgraded, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, parse(t, tc.account))
			r := a.runUntil(tc.request, once(tc.state, a.cancel)).want(tc.outcome)
			equal(t, len(r.sent()), tc.upgrades)
			equal(t, r.Findings.Has(api.CancelledByPerson), tc.outcome != api.Upgraded)
			lasting(0, time.Hour)(t, r)
			for _, u := range a.RDS.Upgrades() {
				if u.End.After(r.FinishedAt) {
					t.Errorf("the run ended while RDS was at work on %s", u.Resource)
				}
			}
			a.wantFree()
		})
	}
}

func TestDeadline(t *testing.T) {
	const endless = "faults: {upgrades: [{outcome: running}]}"
	tell(t, map[string]story{
		"by default": {
			account: postgres + endless, request: to("15.12"), sent: minorSent,
			outcome: api.Unfinished, findings: list("blocker deadline-passed 36h"), then: lasting(36*time.Hour, 37*time.Hour),
		},
		"counted from the first change": {
			account: postgres + endless, request: to("15.12", "deadline: 30m", "window: 12:00-13:00 UTC"), sent: minorSent,
			outcome: api.Unfinished, findings: list("blocker deadline-passed 30m"), then: lasting(210*time.Minute, 220*time.Minute),
		},
	})
}

func TestStackPolicy(t *testing.T) {
	t.Parallel()
	strict := api.Policy{RequireTag: true, RequireWindow: true, RequireApproval: true, RequireAlarms: true}

	a := open(t, parse(t, instance("tags: {'stepup:managed': 'false'}")))
	a.Workflow.Policy = strict
	wroteNothing(t, a.run(to("15.12")).want(api.Refused, "blocker not-managed add-tags-to-resource db:app",
		"blocker gate-required window", "blocker gate-required approval", "blocker gate-required alarms"))

	a = open(t, parse(t, instance("tags: {'stepup:managed': 'true'}")+"alarms: [{name: Errors}]"))
	a.Workflow.Policy = strict
	a.page(func(plan api.Result) { a.answer(plan, true) })
	a.run(to("15.12", needApproval, "window: maintenance", "alarms: [Errors]")).want(api.Upgraded)
}

func TestReadersOfAutoScalingNeedNoTag(t *testing.T) {
	t.Parallel()
	const (
		optIn  = "tags: {'stepup:managed': 'true'}"
		scaled = "{id: application-autoscaling-1, tags: {'application-autoscaling:resourceId': 'cluster:app'}}"
	)
	run := func(instances string) execution {
		a := open(t, parse(t, cluster(optIn+", instances: ["+instances+"]")))
		a.Workflow.Policy.RequireTag = true
		return a.run(to("15.12"))
	}
	run("{" + optIn + "}, " + scaled).want(api.Upgraded)
	run("{"+optIn+"}, {id: application-autoscaling-1}").want(api.Refused, "blocker not-managed application-autoscaling-1")
	run(scaled).want(api.Refused, "blocker not-managed application-autoscaling-1") // it has become the writer
}
