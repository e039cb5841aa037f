package store_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/run"
)

const database = "arn:aws:rds:us-east-1:123456789012:db:app"

func storeAt(table store.Table, now time.Time) *store.Store {
	return &store.Store{Table: table, Now: func() time.Time { return now }}
}

// lease is for an hour from noon.
func lease(owner string) store.Lease {
	return store.Lease{Database: database, Owner: run.Execution{ID: "id-" + owner, Name: owner}, Since: noon, Until: noon.Add(time.Hour)}
}

func wantHolder(t *testing.T, err error, want store.Lease) {
	t.Helper()
	held, _ := errors.AsType[store.HeldError](err)
	equal(t, held.Holder, want)
}

func wantLeases(t *testing.T, s *store.Store, want ...store.Lease) {
	t.Helper()
	leases, err := s.Leases(t.Context())
	check(t, err)
	equal(t, leases, want)
}

func testLease(t *testing.T, table store.Table) {
	ctx, s, first, second := t.Context(), storeAt(table, noon), lease("first"), lease("second")
	check(t, s.Release(ctx, database, first.Owner))
	check(t, s.Hold(ctx, first))
	first.Until = noon.Add(3 * time.Hour)
	check(t, s.Hold(ctx, first))

	second.Database = strings.ToUpper(database)
	wantHolder(t, storeAt(table, noon.Add(2*time.Hour)).Hold(ctx, second), first)
	check(t, s.Release(ctx, database, second.Owner))
	wantLeases(t, s, first)

	second.Database = database + "-other"
	check(t, s.Hold(ctx, second))
	check(t, s.Release(ctx, database, first.Owner))
	check(t, s.Release(ctx, database, first.Owner))
	wantLeases(t, s, second)
	check(t, s.Hold(ctx, lease("third")))
}

func testTakingOver(t *testing.T, table store.Table) {
	unknown := errors.New("denied")
	for name, tc := range map[string]struct {
		after   time.Duration
		running bool
		err     error
		taken   bool
	}{
		"running past its time":  {after: 2 * time.Hour, running: true},
		"ended within its time":  {taken: true},
		"unknown, in its time":   {err: unknown},
		"unknown, past its time": {after: time.Hour, err: unknown, taken: true},
	} {
		t.Run(name, func(t *testing.T) {
			s, first, second := storeAt(table, noon.Add(tc.after)), lease("first"), lease("second")
			first.Database, second.Database = name, name
			s.Running = func(_ context.Context, id string) (bool, error) { return tc.running || id != first.Owner.ID, tc.err }
			check(t, s.Hold(t.Context(), first))
			err := s.Hold(t.Context(), second)
			if !tc.taken {
				wantHolder(t, err, first)
				return
			}
			check(t, err)
			s.Running = func(context.Context, string) (bool, error) { return true, nil }
			wantHolder(t, s.Hold(t.Context(), first), second)
		})
	}
}

func testDeliveries(t *testing.T, table store.Table) {
	s := storeAt(table, noon)
	run := func(name string, fired time.Time) error {
		l := lease(name)
		l.Delivery = store.Delivery{Time: fired, Execution: name}
		return errors.Join(s.Hold(t.Context(), l), s.Hold(t.Context(), l), s.Release(t.Context(), database, l.Owner))
	}
	check(t, run("scheduled", noon))
	check(t, run("by hand", time.Time{}))
	duplicate, _ := errors.AsType[store.DuplicateError](run("again", noon.In(time.FixedZone("", 3600))))
	equal(t, duplicate.First, store.Delivery{Time: noon, Execution: "scheduled"})
	check(t, run("next week", noon.AddDate(0, 0, 7)))
}

func testRuns(t *testing.T, table store.Table) {
	ctx, s := t.Context(), storeAt(table, noon)
	wantRun := func(want store.Run) {
		t.Helper()
		got, err := s.Run(ctx, "a")
		check(t, err)
		equal(t, got, want)
	}
	wantRun(store.Run{})
	state := &run.State{Execution: run.Execution{Name: "a"}, Phase: run.Upgrading}
	check(t, s.SaveState(ctx, state))
	wantRun(store.Run{State: state})

	later := api.Result{Execution: "a", Outcome: api.Upgraded, StartedAt: noon}
	earlier := api.Result{Execution: "b", Outcome: api.Refused, StartedAt: noon.Add(-time.Hour).In(time.FixedZone("", 5*3600))}
	for _, result := range []api.Result{later, earlier, later} {
		check(t, s.SaveResult(ctx, result))
	}
	wantRun(store.Run{Result: &later})
	var history []api.Brief
	check(t, s.History(ctx, func(b api.Brief) bool { history = append(history, b); return true }))
	equal(t, history, []api.Brief{later.Brief(), earlier.Brief()})
}

func testSteering(t *testing.T, table store.Table) {
	ctx, s := t.Context(), storeAt(table, noon)
	approval, yes := store.Approval{Token: "token", Expires: noon}, api.Decision{Approved: true, By: "ada"}
	check(t, errors.Join(s.Cancel(ctx, "a", "ada"), s.AskApproval(ctx, "a", approval), s.Decide(ctx, "a", yes)))
	wantError(t, s.Decide(ctx, "a", api.Decision{By: "bob"}), store.ErrConflict)

	type answers struct {
		By              string
		Approval        store.Approval
		Decision        api.Decision
		Asked, Answered bool
	}
	for name, want := range map[string]answers{"a": {"ada", approval, yes, true, true}, "b": {}} {
		var got answers
		var errs [3]error
		got.By, errs[0] = s.CancelledBy(ctx, name)
		got.Approval, got.Asked, errs[1] = s.Approval(ctx, name)
		got.Decision, got.Answered, errs[2] = s.Decision(ctx, name)
		check(t, errors.Join(errs[:]...))
		equal(t, got, want)
	}
}

// testFormats spells a stored lease out, so that a later release must still read it.
func testFormats(t *testing.T, table store.Table) {
	s := storeAt(table, noon)
	write := func(data string) {
		check(t, table.Put(t.Context(), store.Item{Key: store.Key{Kind: "lock", Name: database}, Revision: "1", Data: []byte(data)}))
	}
	write(`{"formatVersion":1,"value":{"database":"` + database + `","owner":{"id":"id-first","name":"first"},
		"since":"2026-05-12T12:00:00Z","until":"2026-05-12T13:00:00Z","addedLater":true}}`)
	wantHolder(t, s.Hold(t.Context(), lease("second")), lease("first"))

	write(`{"formatVersion":2,"value":{}}`)
	if err := s.Hold(t.Context(), lease("second")); err == nil || !strings.Contains(err.Error(), "update stepup") {
		t.Errorf("a lease of a later format gives %v", err)
	}
}

func testClaims(t *testing.T, table store.Table) {
	ctx, s := t.Context(), storeAt(table, noon)
	state := &run.State{Execution: run.Execution{Name: "weekly"}, StartedAt: noon}
	made := []run.Claim{{Number: 1, Member: "east", At: noon}, {Number: 2, Member: "west", At: noon}, {Number: 3, Member: "east", At: noon}}
	for _, claim := range made {
		check(t, s.Claim(ctx, state, claim))
	}
	if err := s.Claim(ctx, state, made[0]); !errors.Is(err, store.ErrConflict) {
		t.Errorf("claiming a number again gives %v", err)
	}
	claims, err := s.Claims(ctx, state)
	check(t, err)
	equal(t, claims, made[1:])

	state.StartedAt = noon.AddDate(0, 4, 0) // another execution of the same name
	check(t, s.Claim(ctx, state, made[0]))
}
