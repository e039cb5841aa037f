package version

import "testing"

func TestResolve(t *testing.T) {
	const aurora3 = "8.0.mysql_aurora.3.04.0"
	offered := []string{"15.1", "15.4", "15.10", "16.6", "16.6-limitless", "16.8", "16.9-limitless", aurora3, "8.4.mysql_aurora.8.4.7"}
	for _, c := range []struct {
		engine, live, asked string
		want                Resolution
	}{
		{"postgres", "15.4", "15.*", Resolution{Reached, "15.4"}},
		{"postgres", "15.10", "15.1", Resolution{Passed, "15.1"}},
		{"postgres", "15.4", "1", Resolution{Unknown, "1"}},
		{"postgres", "15.4", "8.0.35", Resolution{Unknown, "8.0.35"}},
		{"postgres", "15.4", "9.6", Resolution{Downgrade, "9.6"}},
		{"postgres", "15.2", LatestMinor, Resolution{Unlisted, LatestMinor}},
		{"aurora-postgresql", "15.4", "16", Resolution{Reachable, "16.8"}},
		{"aurora-postgresql", "16.6-limitless", LatestMinor, Resolution{Reachable, "16.9-limitless"}},
		{"aurora-postgresql", "16.6-limitless", "16.9", Resolution{Reachable, "16.9-limitless"}},
		{"aurora-mysql", aurora3, "3", Resolution{Reached, aurora3}},
		{"aurora-mysql", aurora3, "8.4.7", Resolution{Reachable, "8.4.mysql_aurora.8.4.7"}},
		{"aurora-mysql", aurora3, "2.11.2", Resolution{Downgrade, "5.7.mysql_aurora.2.11.2"}},
		{"mysql", "8.0.35", "3.05.2", Resolution{Unknown, "3.05.2"}},
		{"mysql", "5.7.44-rds.20240408", "5.7.44", Resolution{Reached, "5.7.44-rds.20240408"}},
	} {
		catalogue := Catalogue{}
		for _, from := range offered {
			for _, to := range offered {
				catalogue.Add(from, Release{Available: true, Targets: map[string]Edge{to: {}}})
			}
		}
		if got := NewGraph([]Position{{c.live, catalogue}}).Resolve(c.engine, c.asked); got != c.want {
			t.Errorf("%s %s to %s: got %v, want %v", c.engine, c.live, c.asked, got, c.want)
		}
	}
}
