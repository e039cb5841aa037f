package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// Route resolves the request's target and finds the hops to it. The plan has no steps yet, and no
// hops if the database is there already or a blocker stands in the way.
func Route(f Facts) (Plan, api.Findings) {
	db := f.Database
	var positions []version.Position
	var pending []string
	for _, m := range db.Members {
		if !Stranded(db, m) {
			positions = append(positions, version.Position{Version: m.Lowest(), Catalogue: f.Catalogues[m.Region]})
			pending = append(pending, m.PendingVersion)
		}
	}
	graph := version.NewGraph(positions, features(f)...)
	target := graph.Resolve(db.Engine, f.Request.TargetVersion, pending...)
	p := Plan{From: graph.Live(), To: target.Version}
	if target.Verdict != version.Reachable {
		if target.Verdict == version.Passed {
			p.To = p.From
		}
		return p, explain(f, positions, graph, target)
	}

	lowest := positions[slices.IndexFunc(positions, func(at version.Position) bool { return at.Version == p.From })].Catalogue
	from := p.From
	for _, to := range graph.Route(p.To, pending...) {
		p.Hops = append(p.Hops, Hop{
			From:         from,
			To:           to,
			Major:        lowest[from].Targets[to].Major,
			Family:       lowest[to].Family,
			MajorVersion: cmp.Or(lowest[to].Major, version.Major(db.Engine, to)),
		})
		from = to
	}
	return p, nil
}

// features lists what the database uses that a version may lack.
func features(f Facts) []version.Feature {
	var used []version.Feature
	if f.Database.Kind == database.KindGlobal {
		used = append(used, version.GlobalDatabases)
	}
	if len(f.Integrations) > 0 {
		used = append(used, version.Integrations)
	}
	for _, m := range f.Database.Members {
		used = append(used, m.Traits.Features...)
		if f.IsOn(m, "rds.babelfish_status") {
			used = append(used, version.Babelfish)
		}
		if f.IsOn(m, "aurora_parallel_query") {
			used = append(used, version.ParallelQuery)
		}
	}
	slices.Sort(used)
	return slices.Compact(used)
}

// IsOn reports whether the user has switched a parameter on for the member.
func (f Facts) IsOn(m database.Member, parameter string) bool {
	value, _, _ := f.Value(m, parameter)
	return slices.Contains([]string{"1", "on", "true"}, strings.ToLower(value))
}

// explain reports a target that no route is taken to.
func explain(f Facts, positions []version.Position, graph *version.Graph, target version.Resolution) api.Findings {
	db, live, asked := f.Database, graph.Live(), f.Request.TargetVersion
	near := nearest(db.Engine, graph, target.Version)
	choose := "Choose a version that can be reached: " + strings.Join(near, ", ") + "."
	if len(near) == 0 {
		choose = fmt.Sprintf("RDS offers no upgrade from %s that every member can take. Ask AWS Support, or move the data to a new database.", live)
	}
	one := func(finding api.Finding) api.Findings { return api.Findings{finding} }

	switch target.Verdict {
	case version.Passed:
		return one(api.Warn(api.AlreadyPastTarget, db.ID,
			fmt.Sprintf("%s is on %s, past the target %s. RDS may have upgraded it by itself.", db.ID, live, asked),
			fmt.Sprintf("Pin %q, or ask for %q, which any of its minors satisfies.", live, version.Major(db.Engine, live))))
	case version.Downgrade:
		return one(api.Block(api.Downgrade, db.ID,
			fmt.Sprintf("%s is on %s %s, so %s would be a downgrade, which RDS cannot do.", db.ID, db.Engine, live, asked),
			"Check that this is the database you mean. The only way back to an older major is to restore a snapshot as a new database."))
	case version.Unknown:
		return one(api.Block(api.UnknownVersion, db.ID,
			fmt.Sprintf("%s runs %s %s, and RDS offers no %s %s in %s.", db.ID, db.Engine, live, db.Engine, asked, strings.Join(db.Regions(), ", ")),
			choose, near...))
	case version.Unlisted:
		return one(api.Block(api.SourceVersionUnlisted, db.ID,
			fmt.Sprintf("RDS no longer lists %s %s, not even as deprecated, so it does not say which upgrades it would accept.", db.Engine, live),
			"Take the first step in the console or with AWS Support, to a version that RDS lists, and run stepup from there."))
	case version.Unreachable:
		if lacking := lackedFeatures(f, positions); len(lacking) > 0 {
			return one(api.Block(api.FeatureUnsupported, db.ID,
				fmt.Sprintf("%s uses %s, which %s %s, or every route to it, does not support.", db.ID, strings.Join(lacking, " and "), db.Engine, asked),
				choose, lacking...))
		}
		return one(api.Block(api.NoRoute, db.ID,
			fmt.Sprintf("No route leads from %s to %s: %s.", live, asked, whyNoRoute(f, target.Version)), choose, near...))
	case version.Reachable, version.Reached:
	}
	return nil
}

// lackedFeatures returns the features that alone keep the database from its target.
func lackedFeatures(f Facts, positions []version.Position) []string {
	reachableWith := func(needs ...version.Feature) bool {
		return version.NewGraph(positions, needs...).Resolve(f.Database.Engine, f.Request.TargetVersion).Verdict == version.Reachable
	}
	if !reachableWith() {
		return nil
	}
	var lacking []string
	for _, feature := range features(f) {
		if !reachableWith(feature) {
			lacking = append(lacking, string(feature))
		}
	}
	return lacking
}

func whyNoRoute(f Facts, target string) string {
	var missing, deprecated []string
	for _, region := range f.Database.Regions() {
		if release, ok := f.Catalogues[region][target]; !ok {
			missing = append(missing, region)
		} else if !release.Available {
			deprecated = append(deprecated, region)
		}
	}
	switch {
	case len(deprecated) > 0:
		return "it is deprecated in " + strings.Join(deprecated, ", ")
	case len(missing) > 0 && len(missing) < len(f.Database.Regions()):
		return "it is not offered in " + strings.Join(missing, ", ")
	default:
		return "RDS offers no chain of upgrades to it that is open to every member and not deprecated"
	}
}

// nearest picks the reachable versions worth suggesting: those of the wanted major if there are any,
// and otherwise the newest of each major.
func nearest(engine string, graph *version.Graph, wanted string) []string {
	reachable := graph.Reachable()
	var sameMajor, newest []string
	for i, v := range reachable {
		if version.SameMajor(engine, v, wanted) {
			sameMajor = append(sameMajor, v)
		}
		if i == len(reachable)-1 || !version.SameMajor(engine, v, reachable[i+1]) {
			newest = append(newest, v)
		}
	}
	if len(sameMajor) > 0 {
		return sameMajor
	}
	return newest
}
