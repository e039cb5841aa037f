package version

import (
	"maps"
	"slices"
)

// A Position is where one member of a database stands, with the catalogue of its region.
type Position struct {
	Version   string
	Catalogue Catalogue
}

// A Graph holds the hops that all members of a database can take together.
type Graph struct {
	members []Position
	live    string
	// needs are the features that a version on the way must support.
	needs []Feature
	hops  map[string][]string
	// distance is the fewest hops from live to each reachable version.
	distance map[string]int
}

// NewGraph explores from the members' lowest version. There must be at least one member.
func NewGraph(members []Position, needs ...Feature) *Graph {
	lowest := slices.MinFunc(members, func(a, b Position) int { return Compare(a.Version, b.Version) })
	g := &Graph{
		members:  members,
		live:     lowest.Version,
		needs:    needs,
		hops:     map[string][]string{},
		distance: map[string]int{lowest.Version: 0},
	}
	for queue := []string{g.live}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		for to := range lowest.Catalogue[from].Targets {
			if !g.offered(from, to) {
				continue
			}
			g.hops[from] = append(g.hops[from], to)
			if _, seen := g.distance[to]; !seen {
				g.distance[to] = g.distance[from] + 1
				queue = append(queue, to)
			}
		}
	}
	return g
}

// offered reports whether every member can take the hop in its own region, or is past it already.
func (g *Graph) offered(from, to string) bool {
	if Compare(to, from) <= 0 || isLimitless(from) != isLimitless(to) {
		return false
	}
	for _, m := range g.members {
		if Compare(m.Version, to) >= 0 {
			continue
		}
		// A head start opens no hop that the member's region lacks, or a resumed route could take a short cut.
		if release, listed := m.Catalogue[from]; listed && !release.leadsTo(to) {
			return false
		}
		edge, ok := m.Catalogue[Max(from, m.Version)].Targets[to]
		lacking := slices.ContainsFunc(edge.Lacks, func(f Feature) bool { return slices.Contains(g.needs, f) })
		if !ok || lacking || !m.Catalogue[to].Available {
			return false
		}
	}
	return true
}

// Max returns the higher of two versions.
func Max(a, b string) string {
	if Compare(a, b) >= 0 {
		return a
	}
	return b
}

// Live returns the lowest version among the members.
func (g *Graph) Live() string { return g.live }

// Reachable returns every version that some route leads to, oldest first.
func (g *Graph) Reachable() []string {
	return slices.SortedFunc(maps.Keys(g.distance), Compare)[1:]
}

// Route returns the versions to pass through, ending with target, in the fewest hops; nil if there
// is no route. Among equals it takes a preferred version, then the highest, at each hop. The rest of a
// route is therefore also the route from any version on it, which lets an interrupted run resume.
func (g *Graph) Route(target string, preferred ...string) []string {
	length, ok := g.distance[target]
	if !ok || length == 0 {
		return nil
	}
	// layers[i] holds the versions that stand i+1 hops along some shortest route.
	layers := make([][]string, length)
	layers[length-1] = []string{target}
	for i := length - 2; i >= 0; i-- {
		for v, d := range g.distance {
			if d == i+1 && len(common(g.hops[v], layers[i+1])) > 0 {
				layers[i] = append(layers[i], v)
			}
		}
	}
	route := make([]string, length)
	at := g.live
	for i, layer := range layers {
		choices := common(g.hops[at], layer)
		if liked := common(choices, preferred); len(liked) > 0 {
			choices = liked
		}
		at = slices.MaxFunc(choices, Compare)
		route[i] = at
	}
	return route
}

func common(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(v string) bool { return !slices.Contains(b, v) })
}
