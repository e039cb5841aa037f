package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// A Selection is the databases of each wave, in the order in which they start.
type Selection [][]database.Database

// Reach returns the regions to list for each role; the caller's own account is the empty role.
func (f File) Reach(home string) map[string][]string {
	reach := map[string][]string{}
	for i, w := range f.Waves {
		role := f.RequestOf(i).RoleARN
		regions := slices.Concat(reach[role], f.RegionsOf(i, home))
		for _, name := range w.Databases {
			if ref, _ := database.ParseARN(fold(name)); ref.Region != "" {
				regions = append(regions, ref.Region)
			}
		}
		slices.Sort(regions)
		reach[role] = slices.Compact(regions)
	}
	return reach
}

// Select finds each wave's databases among those that each role can see.
func Select(f File, home string, seen map[string][]database.Database, deployments []database.Deployment) (Selection, api.Findings) {
	var findings api.Findings
	selection, waveOf := make(Selection, len(f.Waves)), map[string]string{}
	for i, w := range f.Waves {
		regions, all := f.RegionsOf(i, home), seen[f.RequestOf(i).RoleARN]
		chosen, remarks := w.listed(regions, all)
		if len(w.Tags) > 0 {
			chosen = slices.DeleteFunc(slices.Clone(all), func(db database.Database) bool { return !w.tagged(db) || !slices.Contains(regions, db.Region) })
			chosen, remarks = w.production(chosen, deployments)
		}
		findings.Add(remarks...)
		for _, db := range chosen {
			earlier, taken := waveOf[db.ARN]
			switch {
			case w.Engine != "" && db.Engine != fold(w.Engine), earlier == w.Name:
			case taken:
				findings.Add(api.Block(InTwoWaves, db.ID, fmt.Sprintf("%s is in the waves %s and %s.", db.ID, earlier, w.Name),
					"Narrow one of them by tags, engine or regions, so that each database is in one wave.", db.ARN))
				fallthrough
			default:
				waveOf[db.ARN], selection[i] = w.Name, append(selection[i], db)
			}
		}
		if len(selection[i]) == 0 {
			findings.Add(api.Block(EmptyWave, w.Name, fmt.Sprintf("The wave %s selects nothing: %s.", w.Name, w.sought(regions)),
				"Compare it with 'stepup inventory'. Tags are case-sensitive, and are read from the cluster or the source instance."))
		}
	}
	return selection, findings
}

// production leaves out what has only taken over production's tags, with one note for each kind.
func (w Wave) production(tagged []database.Database, deployments []database.Deployment) (kept []database.Database, notes api.Findings) {
	left := map[string][]string{}
	for _, db := range tagged {
		if what := plan.NotProduction(db, deployments); what == "" {
			kept = append(kept, db)
		} else if w.Engine == "" || db.Engine == fold(w.Engine) {
			left[what] = append(left[what], db.ID)
		}
	}
	for _, what := range slices.Sorted(maps.Keys(left)) {
		notes = append(notes, api.Note(LeftOut, w.Name, fmt.Sprintf("The wave %s leaves out %s with its tags. Each is %s.", w.Name, databases(len(left[what])), what),
			"To upgrade one all the same, list it in a wave's databases.", left[what]...))
	}
	return kept, notes
}

func (w Wave) tagged(db database.Database) bool {
	tags := TagsOf(db)
	for key, want := range w.Tags {
		if value, ok := tags[key]; !ok || value != want {
			return false
		}
	}
	return true
}

// TagsOf returns the tags that a database is selected by: its primary's, and over them a global database's own.
func TagsOf(db database.Database) map[string]string {
	tags := map[string]string{}
	if len(db.Members) > 0 && db.Primary().Role == database.Primary {
		maps.Copy(tags, db.Primary().Tags)
	}
	maps.Copy(tags, db.Tags)
	return tags
}

func (w Wave) sought(regions []string) string {
	what := "is among those listed"
	if len(w.Tags) > 0 {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(w.Tags)) {
			pairs = append(pairs, key+"="+w.Tags[key])
		}
		what = "is tagged " + strings.Join(pairs, " and ")
	}
	return fmt.Sprintf("no %s in %s %s", strings.TrimSpace(w.Engine+" database"), strings.Join(regions, ", "), what)
}

// listed finds the databases that a wave names. An identifier is sought in the wave's regions; an
// ARN brings its own, unless the wave narrows by regions.
func (w Wave) listed(regions []string, all []database.Database) (chosen []database.Database, findings api.Findings) {
	roots, wholes := map[string][]database.Database{}, map[string]database.Database{}
	for _, db := range all {
		arn := fold(db.ARN)
		roots[arn] = append(roots[arn], db)
		if slices.Contains(regions, db.Region) || db.Kind == database.KindGlobal {
			roots[db.ID] = append(roots[db.ID], db)
		}
		for _, m := range db.Members {
			for _, n := range m.Nodes() {
				if wholes[fold(n.ARN)] = db; slices.Contains(regions, n.Region) {
					wholes[n.ID] = db
				}
			}
		}
	}
	for _, name := range w.Databases {
		matches := roots[fold(name)]
		whole, isMember := wholes[fold(name)]
		switch {
		case len(matches) == 1:
			if len(w.Regions) == 0 || slices.Contains(regions, matches[0].Region) {
				chosen = append(chosen, matches[0])
			}
		case len(matches) > 1:
			findings = append(findings, api.Block(api.DatabaseAmbiguous, name,
				fmt.Sprintf("%s, in the wave %s, names both %s and %s.", name, w.Name, matches[0].ARN, matches[1].ARN), "Give the ARN of the one you mean."))
		case isMember:
			findings = append(findings, api.Block(api.DatabaseIsMember, name,
				fmt.Sprintf("%s, in the wave %s, is a member of %s, and members are upgraded together.", name, w.Name, whole.ID), "Name this database instead: "+whole.ARN+"."))
		default:
			findings = append(findings, api.Block(api.DatabaseNotFound, name,
				fmt.Sprintf("The wave %s lists %s, and there is no such database in %s.", w.Name, name, strings.Join(regions, ", ")),
				"Check the identifier, and the wave's regions and roleArn."))
		}
	}
	return chosen, findings
}
