package wayback

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

func TestTheLatestPointBeforeTheUpgradeIsChosen(t *testing.T) {
	since := time.Date(2026, 5, 12, 9, 0, 0, 0, time.UTC)
	b := &run.WayBack{Before: database.Database{Members: []database.Member{{Node: database.Node{Version: "15.10"}}}}, Since: since, Snapshot: "own", BackupDays: 7}
	own := plan.Snapshot{Name: "own", Status: "available", Version: "15.10", Taken: since.Add(-time.Hour)}
	byRDS := func(version, status string, after time.Duration) plan.Snapshot {
		return plan.Snapshot{Name: "rds:preupgrade-app", Status: status, Version: version, Taken: since.Add(after)}
	}
	for name, tc := range map[string]struct {
		other plan.Snapshot
		days  int
		want  plan.RestorePoint
	}{
		"RDS's snapshot":           {byRDS("15.10", "available", time.Minute), 1, plan.RestorePoint{Snapshot: "rds:preupgrade-app", At: since.Add(time.Minute)}},
		"one of a later hop":       {byRDS("16.8", "available", time.Hour), 1, plan.RestorePoint{At: since}},
		"one that failed":          {byRDS("15.10", "failed", time.Minute), 1, plan.RestorePoint{At: since}},
		"past the retention":       {plan.Snapshot{}, 8, plan.RestorePoint{Snapshot: "own", At: own.Taken}},
		"one of another upgrade's": {byRDS("15.10", "available", -30*time.Minute), 8, plan.RestorePoint{Snapshot: "own", At: own.Taken}},
	} {
		if got := latestPoint(b, []plan.Snapshot{own, tc.other}, 7, since.AddDate(0, 0, tc.days)); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}
