package version

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var ladder = []string{"14.2", "14.9", "14.10", "15.1", "15.10", "16.2", "16.11"}

// drawMembers returns members at the foot of the ladder, in regions that each lack some edges and versions.
func drawMembers(t *rapid.T) []Position {
	mostly := rapid.SampledFrom([]bool{true, true, true, false})
	members := make([]Position, rapid.IntRange(1, 2).Draw(t, "regions"))
	for i := range members {
		members[i] = Position{Version: ladder[0], Catalogue: Catalogue{}}
		for n, from := range ladder {
			release := Release{Available: mostly.Draw(t, "available"), Targets: map[string]Edge{}}
			for _, to := range ladder[n+1 : min(n+4, len(ladder))] {
				if mostly.Draw(t, "edge") {
					release.Targets[to] = Edge{}
				}
			}
			members[i].Catalogue.Add(from, release)
		}
	}
	return members
}

// everyRoute searches by brute force.
func everyRoute(members []Position, from, target string) (routes [][]string) {
	if from == target {
		return [][]string{nil}
	}
	for _, to := range ladder {
		if !slices.ContainsFunc(members, func(m Position) bool {
			_, offered := m.Catalogue[from].Targets[to]
			return !offered || !m.Catalogue[to].Available
		}) {
			for _, rest := range everyRoute(members, to, target) {
				routes = append(routes, append([]string{to}, rest...))
			}
		}
	}
	return routes
}

func TestRouteIsAShortestOneOpenToAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := drawMembers(t)
		for _, target := range ladder[1:] {
			route, all := NewGraph(members).Route(target), everyRoute(members, ladder[0], target)
			open := slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, route) })
			if open != (len(all) > 0) || !open && route != nil || slices.ContainsFunc(all, func(other []string) bool { return len(other) < len(route) }) {
				t.Fatalf("the route to %s is %v, among %v", target, route, all)
			}
		}
	})
}

func TestAResumedRouteIsTheRestOfTheRoute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members, target := drawMembers(t), rapid.SampledFrom(ladder[3:]).Draw(t, "target")
		route := NewGraph(members).Route(target)
		for hop, reached := range route {
			for i := range members {
				members[i].Version = reached
			}
			if got := NewGraph(members).Route(target); !slices.Equal(got, route[hop+1:]) {
				t.Fatalf("from %s the route is %v, want the rest of %v", reached, got, route)
			}
		}
	})
}

func TestHalfAHopOpensNoShortCut(t *testing.T) {
	region := func(fromFoot ...string) Catalogue {
		c := Catalogue{}
		for _, to := range fromFoot {
			c.Add("14.2", Release{Targets: map[string]Edge{to: {}}})
		}
		c.Add("15.1", Release{Available: true, Targets: map[string]Edge{"16.2": {}}})
		c.Add("16.2", Release{Available: true})
		return c
	}
	members := []Position{{"14.2", region("15.1", "16.2")}, {"15.1", region("15.1")}}
	if got, want := NewGraph(members).Route("16.2"), []string{"15.1", "16.2"}; !slices.Equal(got, want) {
		t.Errorf("the route is %v, want %v", got, want)
	}
}
