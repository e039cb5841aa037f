package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	client "github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// A localStack runs the shipped definition in this process, demanding the tag as a deployed one does.
type localStack struct {
	local.Runner
	ended  chan struct{}
	ending local.Ending
	err    error
}

func (s *localStack) Start(ctx context.Context, name string, input []byte) error {
	s.ended = make(chan struct{})
	go func() {
		defer close(s.ended)
		s.ending, s.err = s.Run(context.WithoutCancel(ctx), name, input)
	}()
	return nil
}

func (s *localStack) Running(context.Context, string) (bool, error) {
	select {
	case <-s.ended:
		return false, nil
	default:
		return true, nil
	}
}

func (s *localStack) Follow(context.Context, string, func([]byte)) (store.Run, error) {
	return store.Run{Result: &s.ending.Result}, s.err
}

func (s *localStack) Cancel(ctx context.Context, name, by string) error {
	return s.Store.Cancel(ctx, name, by)
}

type rehearsal struct {
	flight
	account  *simulator.RDS
	record   record
	workflow *workflow.Workflow
}

// rehearse sets a flight up in an account that has a database of its owner's, and whatever else is given.
// It must be called in a synctest bubble, where hours pass at once.
func rehearse(t *testing.T, more string) *rehearsal {
	timing := "\ntiming: {major: 4m, startLag: 1m}"
	if strings.Contains(more, "timing:") {
		timing = ""
	}
	scenario, err := simulator.Parse([]byte(`formatVersion: 1
clusters: [{id: orders, engine: aurora-postgresql, version: "15.10", snapshots: [{id: orders-kept}]}]
clusterParameterGroups: [{name: stepup-of-orders, family: aurora-postgresql15, tags: {"stepup:database": "arn:aws:rds:us-east-1:123456789012:cluster:orders"}}]
` + more + timing))
	if err != nil {
		t.Fatal(err)
	}
	r := new(rehearsal)
	if r.account, err = simulator.New(scenario, time.Now); err != nil {
		t.Fatal(err)
	}
	config := local.SimulatedConfig(scenario, r.account)
	runner, w := local.NewRunner(client.New(config), new(store.Memory), local.RealClock{})
	r.workflow, w.Policy.RequireTag = w, true
	r.flight = flight{
		rds: rds.NewFromConfig(config), product: client.New(config), stack: &localStack{Runner: runner}, kind: inPlace,
		name: "stepup-first-flight-test", caller: "dana", in: strings.NewReader("yes\n"), out: t.Output(),
		keep: func(saved []byte) error { return json.Unmarshal(saved, &r.record) },
	}
	return r
}

func (r *rehearsal) wantOnlyTheOwnersLeft(t *testing.T) {
	t.Helper()
	time.Sleep(time.Hour) // for anything that is still on its way
	var left []string
	for _, db := range r.account.Databases() {
		left = append(left, db.ID)
	}
	for _, snapshot := range r.account.Snapshots() {
		left = append(left, snapshot.ID)
	}
	for _, group := range r.account.Groups() {
		left = append(left, group.Name)
	}
	for _, deployment := range r.account.Deployments() {
		left = append(left, deployment.Name)
	}
	if want := []string{"orders", "orders-1", "orders-kept", "stepup-of-orders"}; !slices.Equal(left, want) {
		t.Errorf("the account holds %q, want %q", left, want)
	}
}

func (r *rehearsal) after(ctx context.Context, action string, do func()) {
	for ctx.Err() == nil && !slices.ContainsFunc(r.account.Calls(), func(c simulator.Call) bool { return c.Action == action }) {
		time.Sleep(lookEvery)
	}
	do()
}

func TestAFlightRecordsWhatRDSDid(t *testing.T) {
	for behaviour, want := range map[string]map[string]string{
		"{}": {
			"timing.startLag": "about 1m", "behaviour.upgradingStatus": "available, ", "behaviour.clustersHidePending": "yes",
			"behaviour.pendingClearsAtStart": "yes", "behaviour.auroraMajorNumber": "8.0",
		},
		"{clustersHidePending: true, pendingClearsAtStart: true, auroraMajorNumber: true, majorMatchesNothing: true, repeatAccepted: true, emptyPages: true}": {
			"behaviour.clustersHidePending": "no", "behaviour.pendingClearsAtStart": "no", "behaviour.auroraMajorNumber": "3",
			"behaviour.majorMatchesNothing": "0", "behaviour.repeatAccepted": "yes",
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := rehearse(t, "behaviour: "+behaviour)
			if err := r.fly(t.Context()); err != nil || len(r.record.Facts) != len(inPlaceQuestions) {
				t.Fatalf("got %d facts and %v", len(r.record.Facts), err)
			}
			for _, fact := range r.record.Facts {
				if !strings.HasPrefix(fact.Answer, want[fact.Setting]) || strings.HasPrefix(fact.Answer, "not seen") {
					t.Errorf("with %s, %s is %q, want %q", behaviour, fact.Setting, fact.Answer, want[fact.Setting])
				}
			}
			r.wantOnlyTheOwnersLeft(t)
		})
	}
}

func TestNothingIsCreatedWithoutAYes(t *testing.T) {
	for _, answer := range []string{"", "y\n", "no\n"} {
		synctest.Test(t, func(t *testing.T) {
			var asked strings.Builder
			r := rehearse(t, "")
			r.in, r.out = strings.NewReader(answer), &asked
			if err := r.fly(t.Context()); !errors.Is(err, errDeclined) || !strings.Contains(asked.String(), "US$") {
				t.Errorf("answering %q to %q gave %v", answer, &asked, err)
			}
			if slices.ContainsFunc(r.account.Calls(), func(c simulator.Call) bool { return c.Write }) {
				t.Errorf("answering %q led to a write", answer)
			}
		})
	}
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	for _, action := range []string{"CreateDBInstance", "CreateDBClusterSnapshot", "ModifyDBCluster", "DeleteDBInstance"} {
		t.Run("after "+action, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rehearse(t, "")
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				go r.after(ctx, action, interrupt)
				if err := r.fly(ctx); ctx.Err() == nil || (err == nil) != (action == "DeleteDBInstance") {
					t.Errorf("got %v, interrupted: %v", err, ctx.Err())
				}
				r.wantOnlyTheOwnersLeft(t)
			})
		})
	}
}

func TestAFailureLeavesNothing(t *testing.T) {
	for name, faults := range map[string]string{
		"a refused instance": `{calls: [{kind: refuse, action: CreateDBInstance}]}`,
		"a lost reply":       `{calls: [{kind: lost-reply, action: CreateDBCluster}]}`,
		"a rollback":         `{upgrades: [{outcome: rolled-back}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rehearse(t, "faults: "+faults)
				if r.fly(t.Context()) == nil {
					t.Error("the flight succeeded")
				}
				r.wantOnlyTheOwnersLeft(t)
			})
		})
	}
}

func TestOnlyAFlightsClusterIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rehearse(t, "")
		r.name, r.out = "orders", io.Discard
		if err := r.remove(t.Context()); err == nil || !strings.Contains(err.Error(), flightTag) {
			t.Errorf("got %v, want a refusal for want of the tag", err)
		}
		r.wantOnlyTheOwnersLeft(t)
	})
}

func TestAClusterThatIsNotFoundIsNotCalledDeleted(t *testing.T) {
	r := rehearse(t, "")
	if err := r.removeLeftover(t.Context()); err == nil || !strings.Contains(err.Error(), "us-east-1") {
		t.Errorf("got %v", err)
	}
}
