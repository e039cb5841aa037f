package inventory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// A Scope says where to look.
type Scope struct {
	// Roles has one for each account. The empty role is the caller's own.
	Roles   []string
	Regions []string
}

// Take reads the accounts side by side. Its calls go by regions and engines, not by databases.
func Take(ctx context.Context, rds *rds.Client, scope Scope, rate Rate, now time.Time) Report {
	readers := make([]reader, len(scope.Roles))
	var reading sync.WaitGroup
	for i, role := range scope.Roles {
		readers[i] = reader{rds: rds.As(role), role: role}
		reading.Go(func() { readers[i].read(ctx, scope.Regions) })
	}
	reading.Wait()

	report := Report{
		SchemaVersion: api.SchemaVersion, GeneratedAt: now.UTC().Truncate(time.Second), Regions: scope.Regions,
		Databases: []Database{}, Unread: []Unread{}, Rate: rate, Assumptions: rate.Assumptions(),
	}
	listed := map[string]bool{} // two roles may lead to one account
	for i := range readers {
		report.Unread = append(report.Unread, readers[i].unread...)
		for _, d := range readers[i].facts.Describe(rate, now) {
			if !listed[d.ARN] {
				listed[d.ARN], report.Databases = true, append(report.Databases, d)
			}
		}
	}
	slices.SortFunc(report.Databases, byUrgency)
	return report
}

// Databases is what an Unread says of a region that could not be listed at all.
const Databases = "the databases"

// A reader gathers one account's facts.
type reader struct {
	rds  *rds.Client
	role string

	mu     sync.Mutex // guards the rest
	facts  Facts
	unread []Unread
}

func (r *reader) read(ctx context.Context, regions []string) {
	r.facts = Facts{Census: r.rds.Census(ctx, regions), Catalogues: fleet.Catalogues{}, Lifecycles: map[string]map[string]rds.Lifecycle{}}
	for region, err := range r.facts.Unread {
		r.keep(region, Databases, err, nil)
	}
	engines := map[string][]string{} // by region
	for _, db := range r.facts.Databases {
		for _, region := range db.Regions() {
			if !plan.Unsupported(db).Blocked() && !slices.Contains(engines[region], db.Engine) {
				engines[region], r.facts.Catalogues[db.Engine] = append(engines[region], db.Engine), map[string]version.Catalogue{}
			}
		}
	}
	var reading sync.WaitGroup
	for region := range engines {
		reading.Go(func() {
			for _, engine := range engines[region] {
				catalogue, err := r.rds.Catalogue(ctx, region, engine)
				r.keep(region, "the versions of "+engine, err, func() { r.facts.Catalogues[engine][region] = catalogue })
			}
		})
	}
	reading.Wait()
	// Support ends on the same day everywhere, so the first region that says will do.
	for _, region := range slices.Sorted(maps.Keys(engines)) {
		for _, engine := range engines[region] {
			if r.facts.Lifecycles[engine] == nil && (version.IsPostgres(engine) || version.IsMySQL(engine)) {
				lifecycles, err := r.rds.Lifecycles(ctx, region, engine)
				r.keep(region, "the support dates of "+engine, err, func() { r.facts.Lifecycles[engine] = lifecycles })
			}
		}
	}
	slices.SortFunc(r.unread, func(a, b Unread) int { return cmp.Or(cmp.Compare(a.Region, b.Region), cmp.Compare(a.What, b.What)) })
}

// keep stores a reading, or notes why there is none.
func (r *reader) keep(region, what string, err error, store func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.unread = append(r.unread, Unread{r.role, region, what, rds.Explain(err)})
	} else {
		store()
	}
}
