package plan

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/upgrade"
)

func TestSnapshotNameIsOneThatRDSTakes(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z](-?[a-z0-9])*$`)
	for _, id := range []string{"a", strings.Repeat("x", 63), strings.Repeat("x", 22) + "-cut-at-a-hyphen"} {
		for _, target := range []string{"15.5", "8.0.mysql_aurora.3.05.2", "19.0.0.0.ru-2025-10.rur-2025-10.r1"} {
			if name := SnapshotName(upgrade.Ref{ID: id}, target, upgrade.Execution{}); !valid.MatchString(name) || len(name) > 63 {
				t.Errorf("RDS would refuse %q", name)
			}
		}
	}
}

func TestAnEarlierSnapshotIsReusedOnlyToResume(t *testing.T) {
	const month = 30 * 24 * time.Hour
	now := time.Date(2026, 5, 12, 9, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		primary upgrade.Node
		age     time.Duration
		tags    map[string]string
		want    bool
	}{
		"its run has just died":       {upgrade.Node{Version: "14.12"}, time.Minute, nil, true},
		"its run has ended":           {upgrade.Node{Version: "14.12"}, time.Minute, map[string]string{EndedTag: "failed"}, false},
		"its run made the first hop":  {upgrade.Node{Version: "16.3"}, month, nil, true},
		"its run changed nothing":     {upgrade.Node{Version: "14.12"}, month, nil, false},
		"the target was queued since": {upgrade.Node{Version: "14.12", PendingVersion: "16.8"}, month, nil, false},
	} {
		state := &upgrade.State{
			Database: upgrade.Database{Members: []upgrade.Member{{Node: c.primary}}},
			Plan:     upgrade.Plan{From: c.primary.Version, To: "16.8", Hops: []upgrade.Hop{{To: "16.8"}}},
		}
		earlier := Snapshot{
			Name:   SnapshotName(c.primary.Ref, "16.8", upgrade.Execution{ID: "earlier"}),
			Status: upgrade.Available, Version: "14.12", Taken: now.Add(-c.age), Tags: c.tags,
		}
		if _, got := ExistingSnapshot([]Snapshot{earlier}, state, now); got != c.want {
			t.Errorf("%s: reused %v, want %v", name, got, c.want)
		}
	}
}
