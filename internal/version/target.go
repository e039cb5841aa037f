package version

import (
	"cmp"
	"slices"
	"strings"
)

// LatestMinor is the target that asks for the newest reachable version of the live major.
const LatestMinor = "latest-minor"

// A Verdict says how a requested target relates to the live version.
type Verdict int

// The verdicts.
const (
	Reachable   Verdict = iota // a route leads there
	Reached                    // the live version is the target, or matches it
	Passed                     // the live version is a higher minor of the same major
	Downgrade                  // the target is of a lower major
	Unknown                    // the engine has no such version
	Unreachable                // the version exists, and no route leads there
	Unlisted                   // the catalogue does not know the live version, so nothing can be said
)

// A Resolution is a requested target made exact.
type Resolution struct {
	Verdict Verdict
	// Version is the exact version to end on if there is one, and otherwise the request in RDS's spelling.
	Version string
}

// Resolve turns a requested target (exact, a prefix, or LatestMinor) into an exact version.
// Where a prefix leaves a choice, a preferred version wins: one that RDS is already moving to.
func (g *Graph) Resolve(engine, requested string, preferred ...string) Resolution {
	want := expand(engine, strings.TrimSuffix(strings.ToLower(requested), ".*"))
	if want == LatestMinor {
		return g.latestMinor(engine)
	}
	if g.isExact(want) {
		if _, ok := g.distance[want]; ok && want != g.live {
			return Resolution{Reachable, want}
		}
		return g.explain(engine, want, true)
	}
	if hasPrefix(g.live, want) && fits(engine, want) {
		return Resolution{Reached, g.live}
	}
	matches := func(v string) bool { return hasPrefix(v, want) }
	if choices := filter(g.Reachable(), matches); len(choices) > 0 && len(split(want)) > 0 {
		if liked := common(choices, preferred); len(liked) > 0 {
			choices = liked
		}
		return Resolution{Reachable, slices.MinFunc(choices, func(a, b string) int {
			return cmp.Or(cmp.Compare(g.distance[a], g.distance[b]), Compare(b, a))
		})}
	}
	return g.explain(engine, want, slices.ContainsFunc(g.members, func(m Position) bool {
		return slices.ContainsFunc(m.Catalogue.Versions(), matches)
	}))
}

// isExact reports whether v is a whole version. On Limitless, 16.6 stands for 16.6-limitless.
func (g *Graph) isExact(v string) bool {
	return isLimitless(v) == isLimitless(g.live) && slices.ContainsFunc(g.members, func(m Position) bool {
		_, ok := m.Catalogue[v]
		return ok
	})
}

func (g *Graph) latestMinor(engine string) Resolution {
	minors := filter(g.Reachable(), func(v string) bool { return SameMajor(engine, v, g.live) })
	switch {
	case len(minors) > 0:
		return Resolution{Reachable, minors[len(minors)-1]}
	case !g.isExact(g.live):
		return Resolution{Unlisted, LatestMinor}
	default:
		return Resolution{Reached, g.live}
	}
}

// explain says why no route is taken to a target.
func (g *Graph) explain(engine, want string, exists bool) Resolution {
	order := Compare(want, g.live)
	switch {
	case order == 0:
		return Resolution{Reached, g.live}
	case !exists && !fits(engine, want):
		return Resolution{Unknown, want}
	case order < 0 && SameMajor(engine, want, g.live):
		return Resolution{Passed, want}
	case order < 0:
		return Resolution{Downgrade, want}
	case !exists:
		return Resolution{Unknown, want}
	case !g.isExact(g.live):
		return Resolution{Unlisted, want}
	default:
		return Resolution{Unreachable, want}
	}
}

func filter(versions []string, keep func(string) bool) []string {
	return slices.DeleteFunc(versions, func(v string) bool { return !keep(v) })
}
