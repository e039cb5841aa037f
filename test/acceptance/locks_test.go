package acceptance

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/run"
)

func (a account) wantFree() {
	a.t.Helper()
	equal(a.t, must(a.Store.Leases(a.t.Context())), nil)
}

func TestSecondStartIsRefused(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		state string
		// after is how long the first run has been going. Past 45 minutes, only renewal keeps its lease.
		after time.Duration
		gates []string
	}{
		"before any change":    {"Prepare", 0, nil},
		"in a long upgrade":    {"PollStatus", 2 * time.Hour, nil},
		"waiting for a window": {"Prepare", 20 * time.Hour, list("window: 07:00-08:00 UTC")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, parse(t, global+"timing: {minor: 90m}"))
			due, tried := a.Clock.Now().Add(tc.after), false
			first := a.runUntil(to("15.12", tc.gates...), func(r execution) bool {
				if !tried && r.states[len(r.states)-1] == tc.state && !a.Clock.Now().Before(due) {
					tried = true
					second := to("15.13", "database: arn:aws:rds::123456789012:global-cluster:APP", "region: eu-west-1")
					wroteNothing(t, a.run(second).want(api.Refused, "blocker locked "+firstRun+" 2026-05-12T09:00:00Z"))
					equal(t, must(a.Store.Leases(t.Context()))[0].Owner.Name, firstRun)
				}
				return false
			})
			equal(t, len(first.want(api.Upgraded).sent()), 3)
			equal(t, tried, true)
			a.wantFree()
		})
	}
}

func TestLockCoversTheWaitForApproval(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, postgres))
	a.page(func(plan api.Result) {
		a.wait(23 * time.Hour)
		a.run(to("15.12")).want(api.Refused, "blocker locked")
		a.run(to("15.12", dryRun)).want(api.Planned)
		a.answer(plan, true)
	})
	a.run(to("15.12", needApproval)).want(api.Upgraded)
}

func TestRunThatLostItsLockChangesNothingMore(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, global))
	var usurper store.Lease
	r := a.runUntil(to("15.12"), once("UpgradePrimary", func() {
		a.wait(time.Hour)
		usurper = must(a.Store.Leases(t.Context()))[0]
		usurper.Owner.ID, usurper.Owner.Name, usurper.Until = "other", "other", a.Clock.Now().Add(time.Hour)
		equal(t, a.Store.Hold(t.Context(), usurper), nil)
	}))
	equal(t, len(r.want(api.Unfinished, "blocker locked other").sent()), 2)
	equal(t, must(a.Store.Leases(t.Context())), []store.Lease{usurper})
}

func TestLateDelivery(t *testing.T) {
	const late = "scheduledTime: '2026-05-12T06:00:00Z'"
	tell(t, map[string]story{
		"is refused":         {account: postgres, request: to("15.12", late), outcome: api.Refused, findings: list("blocker late-delivery 3h"), then: wroteNothing},
		"within startWithin": {account: postgres, request: to("15.12", late, "startWithin: 4h"), sent: minorSent},
		"with nothing to do": {account: postgres, request: to("15.10", late), outcome: api.Unchanged},
		"with a window":      {account: postgres, request: to("15.12", late, "window: 06:00-07:00 UTC"), sent: minorSent, then: beginning("May 13 06:00")},
	})
}

func TestDuplicateDeliveryCausesNoSecondOutage(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, postgres+"faults: {upgrades: [{count: 1, reason: Failed.}]}"))
	delivery := to("15.12", "scheduledTime: '2026-05-12T09:00:00Z'")
	a.run(delivery).want(api.Failed)
	wroteNothing(t, a.run(delivery).want(api.Refused, "blocker duplicate-delivery "+firstRun))
	a.wait(7 * 24 * time.Hour)
	a.run(to("15.12", "scheduledTime: '2026-05-19T09:00:00Z'")).want(api.Upgraded)
}

// stopAt ends the first execution as StopExecution does, with no report, and returns the event that follows.
func (a account) stopAt(state string, request []byte) run.Closure {
	report := a.Handlers["Report"]
	defer func() { a.Handlers["Report"] = report }()
	a.Handlers["Report"] = func(context.Context, []byte) ([]byte, error) { return []byte("{}"), nil }

	ctx, stop := context.WithCancel(a.t.Context())
	defer stop()
	a.Observe = func(entered asl.Transition) {
		if entered.State == state {
			stop()
		}
	}
	_, _ = a.Execute(ctx, request) // one stopped before its first step gives an error
	return run.Closure{ExecutionARN: local.ExecutionID(firstRun), Name: firstRun, Status: "ABORTED", Input: string(request)}
}

func TestAbortedExecutionIsReportedOnceAndFreesTheLock(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		state, status string
		outcome       api.Outcome
	}{
		"before its first step":   {"ValidateTargetVersion", "ABORTED", api.Cancelled},
		"during the snapshot":     {"WaitToPrepare", "ABORTED", api.Cancelled},
		"perhaps after a call":    {"UpgradeSecondary", "ABORTED", api.Unfinished},
		"while RDS is at work":    {"PollStatus", "ABORTED", api.Unfinished},
		"timed out between steps": {"UpgradePrimary", "TIMED_OUT", api.Unfinished},
		"just before its report":  {"Report", "ABORTED", api.Upgraded},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, parse(t, global))
			told := a.page(nil)
			event := a.stopAt(tc.state, to("15.12"))
			event.Status = tc.status
			for range 2 {
				equal(t, handlers.ReportAbort(a.Workflow)(t.Context(), event), nil)
			}
			equal(t, told.endings, []api.Outcome{tc.outcome})
			equal(t, must(a.Store.Run(t.Context(), firstRun)).Result.Database, "app")
			a.wantFree()

			equal(t, a.run(to("15.12")).Outcome.Succeeded(), true)
			equal(t, len(a.RDS.Upgrades()), 3)
		})
	}
}

func TestExecutionThatReportedIsNotReportedAgain(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, postgres))
	told := a.page(nil)
	r := a.run(to("16")).want(api.Refused)
	a.Store.Table = new(store.Memory) // its cause is enough, even if its result was never stored
	equal(t, handlers.ReportAbort(a.Workflow)(t.Context(), run.Closure{Name: firstRun, Status: "FAILED", Cause: r.ending.Cause}), nil)
	equal(t, told.endings, []api.Outcome{api.Refused})
}

func TestLockIsFreedEvenIfTheAbortIsNeverReported(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, postgres))
	a.stopAt("PollStatus", to("15.12"))
	a.run(to("15.12")).want(api.Refused, "blocker locked")
	a.Store.Running = func(_ context.Context, id string) (bool, error) { return id != local.ExecutionID(firstRun), nil }
	equal(t, a.run(to("15.12")).want(api.Upgraded).sent(), nil)
}

// An outage is a table that fails until a time.
type outage struct {
	store.Table
	clock asl.Clock
	until time.Time
}

var errDown = errors.New("the table is down")

func (o outage) Get(ctx context.Context, key store.Key) (store.Item, error) {
	if o.clock.Now().Before(o.until) {
		return store.Item{}, errDown
	}
	return o.Table.Get(ctx, key)
}

func (o outage) Put(ctx context.Context, item store.Item) error {
	if o.clock.Now().Before(o.until) {
		return errDown
	}
	return o.Table.Put(ctx, item)
}

func TestStoreDown(t *testing.T) {
	t.Parallel()
	const forGood = 1000 * time.Hour
	for name, tc := range map[string]struct {
		account, from string
		lasts         time.Duration
		outcome       api.Outcome
		upgrades      int
	}{
		"briefly, at the start":          {postgres, "ValidateTargetVersion", 20 * time.Second, api.Upgraded, 1},
		"from the start":                 {postgres, "ValidateTargetVersion", forGood, api.Refused, 0},
		"before the first upgrade":       {postgres, "UpgradePrimary", forGood, api.Refused, 0},
		"during the last upgrade":        {postgres, "PollStatus", forGood, api.Upgraded, 1},
		"for an hour, in mid-hop":        {global, "PollStatus", time.Hour, api.Upgraded, 3},
		"for good, in the middle of one": {global, "PollStatus", forGood, api.Unfinished, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, parse(t, tc.account))
			told := a.page(nil)
			r := a.runUntil(to("15.12"), once(tc.from, func() { a.Store.Table = outage{a.Store.Table, a.Clock, a.Clock.Now().Add(tc.lasts)} }))
			equal(t, len(r.want(tc.outcome).sent()), tc.upgrades)
			equal(t, told.endings, []api.Outcome{tc.outcome})
			if !tc.outcome.Succeeded() {
				contains(t, listing(r.Findings), errDown.Error())
			}
		})
	}
}

func TestFailingNotificationsChangeNoOutcome(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, postgres))
	told := a.page(func(plan api.Result) { a.answer(plan, true) })
	told.err = errors.New("the topic is down")
	equal(t, a.run(to("15.12", needApproval)).want(api.Upgraded).Findings.Blockers(), nil)
	equal(t, must(a.Store.Run(t.Context(), firstRun)).Result.Outcome, api.Upgraded)
	a.wantFree()
}
