package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// A survey gathers a plan's facts. Its readings run side by side, and none is made twice.
type survey struct {
	rds     *rds.Client
	running sync.WaitGroup

	mu     sync.Mutex // guards the rest
	facts  plan.Facts
	asked  map[reading]bool
	unread api.Findings
	err    error
}

// A reading is one thing to find out, named as a warning would name it.
type reading struct {
	what string
	need need
}

// A need says what it means for the plan if a reading fails.
type need int

const (
	helpful   need = iota // a warning, unless RDS is only throttling
	important             // a warning if it is refused, but worth another try if it may pass
	essential             // no plan without it
)

// Survey reads in two rounds, since what the second needs depends on the route that the first reveals.
// The findings are warnings of what could not be read.
func (w *Workflow) Survey(ctx context.Context, request api.Request, db database.Database) (plan.Facts, api.Findings, error) {
	v := survey{rds: w.RDS, asked: map[reading]bool{}, facts: plan.Facts{
		Now: w.Now(), Request: request, Database: db,
		Catalogues: map[string]version.Catalogue{}, Settings: map[database.Group]plan.Settings{}, Classes: map[plan.Place][]string{},
		Rules: map[plan.Family]plan.FamilyRules{}, Families: map[database.Group]string{}, Quotas: map[string]map[string]plan.Quota{}, FreeGiB: map[string]float64{},
	}}
	v.present(ctx, request, db)
	if v.running.Wait(); v.err != nil {
		return plan.Facts{}, nil, v.err
	}
	known := v.facts
	route, _ := plan.Route(known)
	v.ahead(ctx, known, route, plan.Owed(known))
	v.running.Wait()
	if request.Rehearse != "" && v.facts.ShortOfRoom() {
		census := w.RDS.Census(ctx, []string{db.Region})
		v.facts.MayHaveCopy = len(census.Unread) > 0 || slices.ContainsFunc(census.Databases, func(other database.Database) bool {
			return other.Primary().Tags[api.CopyTag] == db.ARN
		})
	}

	slices.SortFunc(v.unread, func(a, b api.Finding) int { return cmp.Compare(a.Summary, b.Summary) })
	slices.SortStableFunc(v.facts.Maintenance, func(a, b plan.Maintenance) int { return cmp.Compare(a.Resource, b.Resource) })
	return v.facts, v.unread, v.err
}

// read fetches something in the background, and then keeps it under the survey's lock.
func read[T any](v *survey, r reading, fetch func() (T, error), keep func(T)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.asked[r] {
		return
	}
	v.asked[r] = true
	v.running.Go(func() {
		value, err := fetch()
		v.mu.Lock()
		defer v.mu.Unlock()
		if err == nil {
			keep(value)
			return
		}
		if class := rds.Classify(err); r.need == essential || class == rds.Throttled || r.need == important && class.Transient() {
			v.err = cmp.Or(v.err, err)
		}
		v.unread.Add(Skipped(v.facts.Database.ID, r.what, err))
	})
}

// present reads what describes the database today.
func (v *survey) present(ctx context.Context, request api.Request, db database.Database) {
	for _, m := range db.Members {
		read(v, reading{"the versions in " + m.Region, essential},
			func() (version.Catalogue, error) { return v.rds.Catalogue(ctx, m.Region, db.Engine) },
			func(c version.Catalogue) { v.facts.Catalogues[m.Region] = c })
		for _, a := range m.Attachments() {
			v.settings(ctx, a.Group)
			v.carriedGroups(ctx, db, database.Group{Kind: a.Group.Kind, Region: m.Region})
			if named := plan.Named(request, a.Group.Kind); named != "" {
				v.family(ctx, database.Group{Kind: a.Group.Kind, Region: m.Region, Name: named})
			}
		}
	}
	if request.Strategy == api.BlueGreen || database.NamedGreen(db.Ref) {
		v.deployments(ctx, db)
	}
	if primary := db.Primary(); version.IsPostgres(db.Engine) || version.IsMySQL(db.Engine) {
		read(v, reading{"for zero-ETL integrations", helpful},
			func() ([]string, error) { return v.rds.Integrations(ctx, primary.Ref) },
			func(names []string) { v.facts.Integrations = names })
	}
}

func (v *survey) deployments(ctx context.Context, db database.Database) {
	read(v, reading{"for blue/green deployments", helpful},
		func() ([]database.Deployment, error) {
			deployments, err := v.rds.Deployments(ctx, db)
			for i, d := range deployments {
				if old, ok := database.ParseARN(d.Source); ok && d.Target == db.ARN && d.Switched() {
					old.Region = d.Region
					_, failure := v.rds.Read(ctx, old)
					deployments[i].SourceGone = failure != nil && rds.Classify(failure) == rds.NotFound
				}
			}
			return deployments, err
		},
		func(deployments []database.Deployment) {
			v.facts.Deployments = append([]database.Deployment{}, deployments...)
		})
}

func (v *survey) settings(ctx context.Context, group database.Group) {
	if database.IsDefaultGroup(group.Name) {
		return
	}
	read(v, reading{fmt.Sprintf("the settings of the %s %s in %s", group.Kind, group.Name, group.Region), important},
		func() (plan.Settings, error) { return v.rds.Settings(ctx, group) },
		func(settings plan.Settings) { v.facts.Settings[group] = settings })
}

func (v *survey) carriedGroups(ctx context.Context, db database.Database, kind database.Group) {
	read(v, reading{fmt.Sprintf("whether an earlier run left a %s unattached in %s", kind.Kind, kind.Region), important},
		func() ([]plan.CarriedGroup, error) {
			groups, err := v.rds.Groups(ctx, kind)
			groups = slices.DeleteFunc(groups, func(g plan.CarriedGroup) bool { return !plan.IsCarriedFor(db, g.Group.Name) })
			for i := 0; i < len(groups) && err == nil; i++ {
				groups[i].Tags, err = v.rds.Tags(ctx, kind.Region, groups[i].ARN)
			}
			return groups, err
		},
		func(groups []plan.CarriedGroup) { v.facts.CarriedGroups = append(v.facts.CarriedGroups, groups...) })
}

func (v *survey) family(ctx context.Context, group database.Group) {
	read(v, reading{fmt.Sprintf("the %s %s in %s", group.Kind, group.Name, group.Region), important},
		func() (string, error) {
			groups, err := v.rds.Groups(ctx, group)
			if len(groups) > 0 {
				return groups[0].Family, nil
			} else if err != nil && rds.Classify(err) == rds.NotFound {
				err = nil
			}
			return "", err
		},
		func(family string) { v.facts.Families[group] = family })
}

// ahead reads what the route will meet.
func (v *survey) ahead(ctx context.Context, known plan.Facts, route plan.Plan, owed []database.Attachment) {
	db := known.Database
	for _, debt := range owed {
		v.settings(ctx, debt.Group)
	}
	_, major := route.FirstMajor()
	for group, family := range known.Families {
		if major && family != "" {
			v.settings(ctx, group)
		}
	}
	for _, hop := range route.Hops {
		for _, m := range db.Members {
			v.region(ctx, db, m.Region)
			v.classes(ctx, db.Engine, plan.Place{Region: m.Region, Version: hop.From})
			v.classes(ctx, db.Engine, plan.Place{Region: m.Region, Version: hop.To})
			if hop.Major {
				v.major(ctx, known, m, hop)
			} else if known.Request.Rehearse != "" || known.Request.Strategy == api.BlueGreen {
				v.parameterRules(ctx, m, hop.Family) // to isolate the copy or green
			}
		}
	}
	if len(route.Hops) > 0 && (version.IsPostgres(db.Engine) || version.IsMySQL(db.Engine)) {
		read(v, reading{"the target's end of support", helpful},
			func() (time.Time, error) {
				return v.rds.SupportEnds(ctx, db.Region, db.Engine, route.Hops[len(route.Hops)-1].MajorVersion)
			},
			func(end time.Time) { v.facts.SupportEnds = end })
	}
}

func (v *survey) region(ctx context.Context, db database.Database, region string) {
	read(v, reading{"the quotas in " + region, helpful},
		func() (map[string]plan.Quota, error) { return v.rds.Quotas(ctx, region) },
		func(quotas map[string]plan.Quota) { v.facts.Quotas[region] = quotas })
	read(v, reading{"for pending maintenance in " + region, helpful},
		func() ([]plan.Maintenance, error) { return v.rds.Maintenance(ctx, region, db) },
		func(actions []plan.Maintenance) { v.facts.Maintenance = append(v.facts.Maintenance, actions...) })
}

func (v *survey) classes(ctx context.Context, engine string, place plan.Place) {
	read(v, reading{fmt.Sprintf("the instance classes of %s in %s", place.Version, place.Region), helpful},
		func() ([]string, error) { return v.rds.Classes(ctx, engine, place) },
		func(classes []string) { v.facts.Classes[place] = classes })
}

func (v *survey) rules(ctx context.Context, engine string, family plan.Family) {
	read(v, reading{fmt.Sprintf("what a %s of %s accepts in %s", family.Kind, family.Name, family.Region), helpful},
		func() (plan.FamilyRules, error) { return v.rds.FamilyRules(ctx, engine, family) },
		func(rules plan.FamilyRules) { v.facts.Rules[family] = rules })
}

func (v *survey) parameterRules(ctx context.Context, m database.Member, family string) {
	for _, a := range m.Attachments() {
		if a.Group.Kind != database.Options && family != "" {
			v.rules(ctx, m.Engine, plan.Family{Kind: a.Group.Kind, Region: m.Region, Name: family})
		}
	}
}

// major reads what only a major needs: both families' parameters, and room on the disk.
func (v *survey) major(ctx context.Context, known plan.Facts, m database.Member, hop plan.Hop) {
	v.parameterRules(ctx, m, hop.Family)
	v.parameterRules(ctx, m, known.Catalogues[m.Region][hop.From].Family)
	if m.Kind == database.KindInstance && !database.IsDefaultGroup(m.OptionGroup) {
		v.rules(ctx, m.Engine, plan.Family{Kind: database.Options, Region: m.Region, Name: hop.MajorVersion})
	}
	if host, ok := m.LogHost(); ok && !version.IsAurora(m.Engine) {
		read(v, reading{"the free storage of " + m.ID, helpful},
			func() (float64, error) { return v.rds.FreeGiB(ctx, host, known.Now) },
			func(free float64) { v.facts.FreeGiB[m.ARN] = free })
	}
}
