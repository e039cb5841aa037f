package bluegreen

import (
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// switched takes pairs of blue and green, the deployment's own source and target first.
func switched(pairs ...string) database.Deployment {
	d := database.Deployment{Source: arn(pairs[0]), Target: arn(pairs[1]), Members: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		d.Members[arn(pairs[i])] = arn(pairs[i+1])
	}
	return d
}

func TestOldBlueNeverNamesProduction(t *testing.T) {
	for name, tc := range map[string]struct {
		production string
		deployment database.Deployment
		want       string
	}{
		"renamed":                      {"db:orders", switched("db:orders-old1", "db:orders"), "orders-old1"},
		"not reported as renamed yet":  {"db:orders", switched("db:orders", "db:orders-green-abc"), ""},
		"production's name looks old":  {"db:orders-old1", switched("db:orders-old1", "db:orders-old1-green-abc"), ""},
		"so does a replica's":          {"db:orders db:reports-old1", switched("db:orders-old1", "db:orders", "db:reports-old1", "db:reports-old1-green-abc"), "orders-old1"},
		"a replica before its source":  {"db:orders", switched("db:orders-old2", "db:orders", "db:reports-old2", "db:reports"), "reports-old2 orders-old2"},
		"instances before the cluster": {"cluster:orders", switched("cluster:orders-old1", "cluster:orders", "db:writer-old1", "db:writer"), "writer-old1 orders-old1"},
		"the global database last": {"cluster:east", switched("global-cluster:all-old1", "global-cluster:all", "cluster:east-old1", "cluster:east", "cluster:west-old1", "cluster:west"),
			"west-old1 east-old1 all-old1"},
	} {
		resources := strings.Fields(tc.production)
		db := databaseOf(resources[0], "available", "17.4")
		for _, replica := range resources[1:] {
			db.Members = append(db.Members, databaseOf(replica, "available", "17.4").Primary())
		}
		var ids []string
		for _, ref := range oldBlue(db, tc.deployment) {
			ids = append(ids, ref.ID)
		}
		if got := strings.Join(ids, " "); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestTheCommandsForOldBlueKeepASnapshotOfItsPrimary(t *testing.T) {
	found := leftBehind(databaseOf("db:orders", "available", "17.4"), switched("db:orders-old1", "db:orders", "db:reports-old1", "db:reports"))
	if !found.Has(api.NotSwitchedOver) || found.Blocked() || found[0].Code != api.OldBlueKept {
		t.Fatalf("got %v", found)
	}
	// RDS takes no final snapshot of a read replica.
	if fix := found[0].Fix; !strings.Contains(fix, "--final-db-snapshot-identifier orders-old1-final") || strings.Count(fix, "--skip-final-snapshot") != 1 {
		t.Errorf("got %s", fix)
	}
}
