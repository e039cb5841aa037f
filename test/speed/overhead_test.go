package speed

import (
	"slices"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// BenchmarkGlobalMinor sets the time from the first change to the ending against RDS's own.
func BenchmarkGlobalMinor(b *testing.B) {
	b.Run("together", func(b *testing.B) { benchmarkGlobalMinor(b, false) })
	b.Run("one-at-a-time", func(b *testing.B) { benchmarkGlobalMinor(b, true) })
}

func benchmarkGlobalMinor(b *testing.B, oneAtATime bool) {
	b.Helper()
	var worst trial
	for b.Loop() {
		scenario := builtIn("global-minor")
		scenario.Behaviour.OneMemberAtATime = oneAtATime
		members := scenario.GlobalClusters[0].Members

		// In the order in which they ran, since each member's end shifts the grid for those after it.
		worst = try(b, scenario, taskTime, api.Upgraded)
		for turn := range members {
			u := worst.rds.Upgrades()[turn]
			i := slices.IndexFunc(members, func(m simulator.Cluster) bool { return m.Region == u.Region })
			members[i].UpgradeTakes = scenario.Timing.Minor + worst.toJustMiss(u)
			worst = try(b, scenario, taskTime, api.Upgraded)
		}
	}
	upgrades := worst.rds.Upgrades()
	took, least := worst.end.Sub(upgrades[0].Accepted), floor(upgrades, oneAtATime)
	b.ReportMetric(least.Seconds(), "floor-s")
	b.ReportMetric((took - least).Seconds(), "added-s")
	hold(b, took.Seconds()/least.Seconds(), 1.02, "x-floor")
	if calls := float64(len(worst.rds.Calls())); oneAtATime {
		b.ReportMetric(calls, "calls")
	} else {
		hold(b, calls, 400, "calls")
	}
}

// floor is how long the upgrades would take if each were asked for the moment that RDS could accept it.
// The primary's is the last.
func floor(upgrades []simulator.Upgrade, oneAtATime bool) time.Duration {
	var secondaries time.Duration
	primary := upgrades[len(upgrades)-1]
	for _, u := range upgrades[:len(upgrades)-1] {
		if takes := u.End.Sub(u.Accepted); oneAtATime {
			secondaries += takes
		} else {
			secondaries = max(secondaries, takes)
		}
	}
	return secondaries + primary.End.Sub(primary.Accepted)
}
