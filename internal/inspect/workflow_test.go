//go:build external

package inspect_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/secrets"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/test/servertest"
)

const secretARN = "arn:aws:secretsmanager:us-east-1:123456789012:secret:app-AbCdEf"

// upgradeWithSQL runs a major on a simulated instance, whose secret leads to a real server on a port.
// It fails the test if the password is in any state of the execution, or in its ending.
func upgradeWithSQL(t *testing.T, engine, from, to string, port int, password string) (api.Result, *simulator.RDS) {
	t.Helper()
	manager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ SecretID string }
		if json.NewDecoder(r.Body).Decode(&asked) != nil || asked.SecretID != secretARN {
			t.Errorf("the secret %q was asked for", asked.SecretID)
		}
		login := fmt.Sprintf(`{"username": "master", "password": %q, "host": "127.0.0.1", "port": %d}`, password, port)
		_ = json.NewEncoder(w).Encode(struct{ SecretString string }{login})
	}))
	defer manager.Close()
	access := local.SimulatedConfig(simulator.Scenario{}, manager.Client())
	access.BaseEndpoint = &manager.URL

	world, err := local.NewWorld(simulator.Scenario{FormatVersion: 1, Instances: []simulator.Instance{{ID: "app", Engine: engine, Version: from}}})
	must(t, err)
	world.Workflow.Inspector = inspect.Inspector{Logins: secrets.Logins(access)}
	var history bytes.Buffer
	world.Observe = func(transition asl.Transition) { history.Write(transition.Input) }
	ending, err := world.Execute(t.Context(), fmt.Appendf(nil,
		`{"database": "app", "targetVersion": %q, "allowMajor": true, "snapshot": false, "sql": {"secretArn": %q}}`, to, secretARN))
	must(t, err)
	if bytes.Contains(slices.Concat(history.Bytes(), ending.Output, []byte(ending.Cause)), []byte(password)) {
		t.Error("the password is in the execution's history")
	}
	return ending.Result, world.RDS
}

func expectRefusal(t *testing.T, result api.Result, rds *simulator.RDS, object string) {
	t.Helper()
	wrote := slices.ContainsFunc(rds.Calls(), func(call simulator.Call) bool { return call.Write })
	if blocked := objectsOf(result.Findings.Blockers()); result.Outcome != api.Refused || wrote || !slices.Equal(blocked, []string{object}) {
		t.Errorf("got %s for %q, and a write to RDS: %t", result.Outcome, blocked, wrote)
	}
}

func TestTheWorkflowLooksInsidePostgres(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, version(t, servertest.Postgres(), "13"))
	must(t, cluster.Start(t.Context()))
	must(t, cluster.Run(t.Context(), "CREATE ROLE master LOGIN PASSWORD '"+password+"';"+shops+"CREATE TABLE hooks (f regproc);"))
	run := func(password string) (api.Result, *simulator.RDS) {
		return upgradeWithSQL(t, "postgres", "13.20", "16", cluster.Port, password)
	}

	result, rds := run(password)
	expectRefusal(t, result, rds, "public.hooks.f")

	result, _ = run("mistaken-word")
	if result.Outcome != api.Upgraded || !result.Findings.Has(api.CheckSkipped) || !result.Findings.Has(api.AnalyzeIncomplete) {
		t.Errorf("with a wrong password: %s %+v", result.Outcome, result.Findings)
	}
	expect(t, cluster, "a", fullStatistics+" = 0")

	must(t, cluster.Run(t.Context(), "\\connect \"b b\"\nDROP TABLE hooks"))
	result, _ = run(password)
	if result.Outcome != api.Upgraded || result.Findings.Has(api.CheckSkipped) || result.Findings.Has(api.AnalyzeIncomplete) {
		t.Errorf("after the fix: %s %+v", result.Outcome, result.Findings)
	}
	expect(t, cluster, "a", fullStatistics+" = 20")
}

func TestTheWorkflowLooksInsideMySQL(t *testing.T) {
	t.Parallel()
	instance := startInstance(t, version(t, servertest.MySQL(), "8.0"))
	must(t, instance.Run(t.Context(), "CREATE DATABASE shop; CREATE TABLE shop.prices (id double AUTO_INCREMENT PRIMARY KEY)"))
	result, rds := upgradeWithSQL(t, "mysql", "8.0.40", "8.4", instance.Port, password)
	expectRefusal(t, result, rds, "prices")
}
