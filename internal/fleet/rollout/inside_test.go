package rollout_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/workflow"
)

const withSQL = `, "sql": {"secretArn": "arn:aws:secretsmanager:us-east-1:123456789012:secret:login-AbCdEf"}`

// majors has two databases in staging and one in production, and a file that takes them through a major.
func majors(top, prod string) (*local.World, []byte) {
	scenario := account([]int{1, 1}, []int{1})
	scenario.Catalogue = simulator.Catalogue{}
	return must(local.NewWorld(scenario)), twoWaves(`, "allowMajor": true`+top, `, "targetVersion": "8.4"`, `, "targetVersion": "8.4"`+prod)
}

// A loginRecorder notes, by database, whether its secret was taken as shared.
type loginRecorder struct {
	workflow.Inspector
	shared map[string]bool
}

func (r loginRecorder) Check(_ context.Context, sql api.SQL, primary database.Member, _ string) (api.Findings, error) {
	r.shared[primary.ID] = sql.SharedLogin
	return nil, nil
}

func TestOnlyADatabaseWithASecretOfItsOwnGoesByTheSecretsHost(t *testing.T) {
	t.Parallel()
	for prod, shared := range map[string]bool{"": true, withSQL: false} {
		w, file := majors(withSQL, prod)
		recorder := loginRecorder{shared: map[string]bool{}}
		w.Workflow.Inspector = recorder
		execute(t, w, "first", file, nil, api.Upgraded, "upgraded upgraded upgraded")
		if diff := cmp.Diff(map[string]bool{"staging-1": true, "staging-2": true, "prod-1": shared}, recorder.shared); diff != "" {
			t.Error(diff)
		}
	}
}

func TestADeployedDryRunSaysThatItHasNotLookedInside(t *testing.T) {
	t.Parallel()
	w, file := majors(withSQL+`, "dryRun": true`, "")
	w.Workflow.Inspector = nil
	if e := execute(t, w, "dry", file, nil, api.Planned, "planned planned planned").Result.Databases[0]; !e.Findings.Has(api.CheckSkipped) {
		t.Errorf("got %+v", e.Findings)
	}
}
