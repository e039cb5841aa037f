package isolation

import (
	"fmt"
	"testing"

	"github.com/stepup-rds/stepup/internal/plan"
)

func TestRules(t *testing.T) {
	loading := func(libraries string) plan.Settings { return plan.Settings{{Name: preload, Value: libraries}} }
	for name, c := range map[string]struct {
		rule  Rule
		group Group
		want  string
	}{
		"unread rules":            {Everything, Group{Engine: "postgres", Version: "15.4"}, "[{max_logical_replication_workers 0  true}] []"},
		"before subscriptions":    {Everything, Group{Engine: "postgres", Version: "9.6.24", Settings: loading("pglogical")}, "[] [pglogical]"},
		"a fixed parameter":       {Everything, Group{Engine: "postgres", Version: "15.4", Rules: plan.FamilyRules{workers: {}}}, "[] [subscriptions]"},
		"an Aurora instance":      {Everything, Group{Engine: "aurora-postgresql", Version: "15.4", Secondary: true}, "[] []"},
		"Oracle":                  {Everything, Group{Engine: "oracle-ee"}, "[] [scheduled jobs and replication]"},
		"pg_cron alone":           {Jobs, Group{Engine: "postgres", Settings: loading("'pg_cron'")}, "[{shared_preload_libraries pg_stat_statements pg_cron true}] []"},
		"pg_cron's own switch":    {Jobs, Group{Engine: "postgres", Settings: loading("a, pg_cron"), Rules: plan.FamilyRules{cronSwitch: {Modifiable: true, Dynamic: true}}}, "[{cron.launch_active_jobs 0 1 false}] []"},
		"MySQL 8.0's own default": {Jobs, Group{Engine: "mysql", Version: "8.0.40"}, "[{event_scheduler OFF ON false}] []"},
		"MariaDB's own default":   {Jobs, Group{Engine: "mariadb", Version: "10.11.9"}, "[] []"},
	} {
		if got := fmt.Sprint(c.rule(c.group)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
