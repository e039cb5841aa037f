package plan

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
)

func TestSnapshotNameIsOneThatRDSTakes(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z](-?[a-z0-9])*$`)
	for _, id := range []string{"a", strings.Repeat("x", 63), strings.Repeat("x", 22) + "-cut-at-a-hyphen"} {
		for _, target := range []string{"15.5", "8.0.mysql_aurora.3.05.2", "19.0.0.0.ru-2025-10.rur-2025-10.r1"} {
			if name := SnapshotName(database.Ref{ID: id}, target, ""); !valid.MatchString(name) || len(name) > 63 {
				t.Errorf("RDS would refuse %q", name)
			}
		}
	}
}

func TestAnEarlierSnapshotIsReusedOnlyToResume(t *testing.T) {
	const month = 30 * 24 * time.Hour
	now := time.Date(2026, 5, 12, 9, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		primary database.Node
		age     time.Duration
		tags    map[string]string
		want    bool
	}{
		"its run has just died":       {database.Node{Version: "14.12"}, time.Minute, nil, true},
		"its run has ended":           {database.Node{Version: "14.12"}, time.Minute, map[string]string{EndedTag: "failed"}, false},
		"its run made the first hop":  {database.Node{Version: "16.3"}, month, nil, true},
		"its run changed nothing":     {database.Node{Version: "14.12"}, month, nil, false},
		"the target was queued since": {database.Node{Version: "14.12", PendingVersion: "16.8"}, month, nil, false},
	} {
		db := database.Database{Members: []database.Member{{Node: c.primary}}}
		p := Plan{From: c.primary.Version, To: "16.8", Hops: []Hop{{To: "16.8"}}}
		earlier := Snapshot{
			Name:   SnapshotName(c.primary.Ref, "16.8", "earlier"),
			Status: database.Available, Version: "14.12", Taken: now.Add(-c.age), Tags: c.tags,
		}
		if _, got := ExistingSnapshot([]Snapshot{earlier}, db, p, "later", now); got != c.want {
			t.Errorf("%s: reused %v, want %v", name, got, c.want)
		}
	}
}
