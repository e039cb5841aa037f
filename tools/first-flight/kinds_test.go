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

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

const (
	secretARN = "arn:aws:secretsmanager:us-east-1:123456789012:secret:flight"
	password  = "made-up-password"
)

// servers stand for the inside of the databases. Real ones are tested in test/live.
type servers struct {
	answers map[sqltask.Action]sqltask.Answer
	errors  map[sqltask.Action]error
}

func (servers) Check(context.Context, api.SQL, database.Member, string) (api.Findings, error) {
	return nil, nil
}

func (servers) Analyze(context.Context, api.SQL, database.Member, json.RawMessage) (json.RawMessage, api.Findings, error) {
	return nil, nil, nil
}

func rehearseKind(t *testing.T, k *kind, more string, inside servers) *rehearsal {
	r := rehearse(t, more)
	if r.kind, r.out = k, io.Discard; k != wayBack {
		return r
	}
	hasTable := false
	r.secret = secretARN
	r.logins = func(context.Context, string) (inspect.Login, error) {
		return inspect.Login{Username: "pilot", Password: password}, nil
	}
	r.addTable = func(context.Context, string, inspect.Login) error { hasTable = true; return nil }
	r.workflow.Inspector = inside
	r.workflow.SQL = func(_ context.Context, task sqltask.Task) (sqltask.Answer, error) {
		if !hasTable || task.SQL.SecretARN != secretARN {
			t.Errorf("%s came without a table or without the secret", task.Action)
		}
		return inside.answers[task.Action], inside.errors[task.Action]
	}
	return r
}

func TestEachFlightRecordsWhatRDSDid(t *testing.T) {
	type answers map[string]string // the start of each, by words of its question
	for name, tc := range map[string]struct {
		kind   *kind
		more   string
		inside servers
		fails  bool
		want   answers
	}{
		"a rehearsal": {kind: onACopy, more: "timing: {create: 2m, major: 4m}", want: answers{"a clone take": "about 2m", "cron": "offered: no", "major take": "about 4m"}},
		"a slow rehearsal": {kind: onACopy, more: "timing: {create: 7m, major: 9m}\nbehaviour: {cronSwitchable: true}",
			want: answers{"a clone take": "about 7m", "cron": "offered: yes, modifiable: yes", "major take": "about 9m"}},
		"blue/green": {kind: blueGreen, want: answers{
			"get the deployment's tags": "yes", "still have them": "no", "ViaAWSService": "yes", "none is named": "blue's", "stepup names one": "stepup-",
			"statuses": "PROVISIONING, AVAILABLE, SWITCHOVER_IN_PROGRESS, SWITCHOVER_COMPLETED", "rename of an instance": "about 1m", "pending": "yes",
		}},
		"another blue/green": {kind: blueGreen, more: "timing: {modify: 3m, major: 4m}\nbehaviour: {greenKeepsTags: true, greenGetsDefaults: true}",
			want: answers{"still have them": "yes", "none is named": "not blue's: default.", "rename of an instance": "about 4m"}},
		"a denied switchover": {kind: blueGreen, more: "faults: {calls: [{kind: access-denied, action: SwitchoverBlueGreenDeployment}]}", fails: true,
			want: answers{"ViaAWSService": "no", "still have them": "not seen", "none is named": "not seen"}},
		"a green that fails": {kind: blueGreen, more: "faults: {upgrades: [{outcome: rolled-back}]}\nbehaviour: {provisioningFails: true}", fails: true,
			want: answers{"statuses": "PROVISIONING, PROVISIONING_FAILED", "ViaAWSService": "not seen"}},
		"a way back": {kind: wayBack, want: answers{"allow our slot": "yes", "keep them": "yes", "reach production": "yes", "a revert take": "about", "pending": "yes"}},
		"a lost slot": {kind: wayBack, fails: true, inside: servers{answers: map[sqltask.Action]sqltask.Answer{sqltask.Follow: {Lost: true, Trouble: "its slot is gone"}}},
			want: answers{"allow our slot": "yes", "keep them": "no", "reach production": "not seen", "a revert take": "not seen"}},
		"a refused slot": {kind: wayBack, fails: true, inside: servers{errors: map[sqltask.Action]error{sqltask.Publish: errors.New("permission denied")}},
			want: answers{"allow our slot": "no", "keep them": "not seen"}},
		"no path": {kind: wayBack, fails: true, inside: servers{errors: map[sqltask.Action]error{sqltask.Publish: errors.New("green cannot subscribe to blue")}},
			want: answers{"allow our slot": "not seen", "reach production": "no"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rehearseKind(t, tc.kind, tc.more, tc.inside)
				if err := r.fly(t.Context()); (err != nil) != tc.fails {
					t.Errorf("got %v, with %+v", err, r.record.Result)
				}
				for words, want := range tc.want {
					if !slices.ContainsFunc(r.record.Facts, func(f fact) bool {
						return strings.Contains(f.Question, words) && strings.HasPrefix(f.Answer, want) && (want != "no" || !strings.HasPrefix(f.Answer, "not seen"))
					}) {
						t.Errorf("want %q for %q, got %q", want, words, r.record.Facts)
					}
				}
				if !tc.fails && slices.ContainsFunc(r.record.Facts, func(f fact) bool { return strings.HasPrefix(f.Answer, "not seen") }) {
					t.Errorf("not all were seen: %q", r.record.Facts)
				}
				if saved, _ := json.Marshal(r.record); len(r.record.NotAnswered) == 0 || strings.Contains(string(saved), password) {
					t.Error("the record has the password, or lacks what is not answered")
				}
				r.wantOnlyTheOwnersLeft(t)
			})
		})
	}
}

func TestAnInterruptLeavesNothingOfAnyFlight(t *testing.T) {
	for action, k := range map[string]*kind{
		"RestoreDBClusterToPointInTime": onACopy, "CreateDBClusterParameterGroup": blueGreen, "CreateBlueGreenDeployment": blueGreen,
		"SwitchoverBlueGreenDeployment": wayBack, "ModifyDBCluster": wayBack, "CreateDBParameterGroup": blueGreen,
	} {
		t.Run(k.name+" after "+action, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := rehearseKind(t, k, "", servers{})
				ctx, interrupt := context.WithCancel(t.Context())
				defer interrupt()
				go r.after(ctx, action, interrupt)
				if err := r.fly(ctx); err == nil || ctx.Err() == nil {
					t.Errorf("got %v, interrupted: %v", err, ctx.Err())
				}
				r.wantOnlyTheOwnersLeft(t)
			})
		})
	}
}

func TestAGreenWithoutTheDeploymentsTagsIsRecorded(t *testing.T) {
	q := inquiry{record: &record{Views: []view{{Clusters: []clusterView{{ID: "a-green-abcdef"}}}}}}
	if got, err := q.greenTagged(t.Context()); got != "no" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestWhatSomeoneElseMadeStopsTheCleanup(t *testing.T) {
	f := flight{name: namePrefix + "test"}
	tagged := map[string]string{flightTag: f.name}
	for want, v := range map[string]view{
		"lacks the tag":  {Clusters: []clusterView{{ID: f.name, Tags: tagged}, {ID: f.name + "-old1"}}},
		"instance extra": {Clusters: []clusterView{{ID: f.name, Tags: tagged, Instances: []string{f.name + "-1", "extra"}}}},
		"deployment own": {Deployments: []database.Deployment{{Name: "own"}}},
	} {
		if err := f.checkOwnership(v); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABadChoiceIsRefused(t *testing.T) {
	for want, given := range map[string][2]string{"choose one of": {"green", ""}, "needs -secret-arn": {"way-back", ""}, "leave it out": {"rehearsal", secretARN}} {
		if _, err := chooseKind(given[0], given[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", given, err, want)
		}
	}
}

func TestAnUnfitSecretIsRefusedBeforeAnyWrite(t *testing.T) {
	for want, tc := range map[string]struct {
		arn   string
		login inspect.Login
	}{
		"not the ARN":           {"flight", inspect.Login{}},
		"belongs to a database": {secretARN, inspect.Login{Password: password, Host: "orders"}},
		"under 8":               {secretARN, inspect.Login{Password: "short"}},
	} {
		r := rehearseKind(t, wayBack, "", servers{})
		r.secret, r.logins = tc.arn, func(context.Context, string) (inspect.Login, error) { return tc.login, nil }
		if err := r.fly(t.Context()); err == nil || !strings.Contains(err.Error(), want) || slices.ContainsFunc(r.account.Calls(), func(c simulator.Call) bool { return c.Write }) {
			t.Errorf("got %v or a write, want %q", err, want)
		}
	}
}

// Without this refusal, the tests above could not show that groups are deleted after their databases.
func TestTheSimulatorKeepsAGroupThatIsInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rehearseKind(t, blueGreen, "", servers{})
		route, _ := r.chooseRoute(t.Context())
		if err := r.create(t.Context(), route, inspect.Login{Username: "pilot", Password: password}); err != nil {
			t.Fatal(err)
		}
		err := r.deleteGroup(t.Context(), database.Group{Kind: database.ClusterParameters, Name: r.name})
		if err == nil || !strings.Contains(err.Error(), "InvalidDBParameterGroupState") {
			t.Errorf("got %v", err)
		}
		if err := r.removeLeftover(t.Context()); err != nil {
			t.Error(err)
		}
		r.wantOnlyTheOwnersLeft(t)
	})
}
