package fleet

import (
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// A Pin is the exact version that a target such as latest-minor resolves to, for one engine and major.
type Pin struct {
	Engine  string `json:"engine"`
	Major   string `json:"major"`
	Target  string `json:"target"`
	Version string `json:"version"`
}

// A Memory is what an unfinished fleet saves, so that the next run of its file can resume.
type Memory struct {
	Since time.Time `json:"since,omitzero"`
	Pins  []Pin     `json:"pins,omitempty"`
	// Baked counts the waves that have seen their bake through.
	Baked int `json:"baked,omitempty"`
}

// memoryLasts keeps one database that always fails from holding a scheduled fleet on an old minor for ever.
const memoryLasts = 30 * 24 * time.Hour

// Recalled returns the memory, or none if it is too old.
func (m Memory) Recalled(now time.Time) Memory {
	if now.Sub(m.Since) > memoryLasts {
		return Memory{}
	}
	return m
}

// Catalogues are the available engine versions, by engine and then by region.
type Catalogues map[string]map[string]version.Catalogue

// An aim is what a target means for one database by itself.
type aim struct {
	Pin
	// moves is set if that is a version that the database has yet to reach.
	moves bool
}

func aimOf(db database.Database, request api.Request, catalogues Catalogues) (a aim, ok bool) {
	if plan.Unsupported(db).Blocked() {
		return aim{}, false
	}
	route, findings := plan.Route(plan.Facts{Request: request, Database: db, Catalogues: catalogues[db.Engine]})
	a = aim{Pin{db.Engine, version.Major(db.Engine, route.From), request.TargetVersion, route.To}, len(route.Hops) > 0}
	// A database that matches a prefix stays where it is, and so has no say and takes no pin.
	loose := a.Target == version.LatestMinor || a.moves && a.Version != a.Target
	return a, loose && !findings.Blocked()
}

// outranks prefers a version that a database moves to, and of those the lowest, which the others'
// regions are likeliest to offer too. Where nothing moves, the wave already has what the rest will get.
func (a aim) outranks(other aim) bool {
	if a.moves != other.moves {
		return a.moves
	}
	return (version.Compare(a.Version, other.Version) < 0) == a.moves
}

func (p Pin) covers(other Pin) bool {
	return p.Engine == other.Engine && p.Major == other.Major && p.Target == other.Target
}

// Enrol lists the selected databases, each with its target made exact. A loose target is decided by
// the first wave that meets it, unless it is among the pins given; the pins are returned with those added.
func Enrol(f File, selection Selection, catalogues Catalogues, pins []Pin) ([]Entry, []Pin) {
	var entries []Entry
	pins = slices.Clone(pins)
	for i, databases := range selection {
		request, first := f.RequestOf(i), len(entries)
		loose, best := map[int]aim{}, []aim{}
		for j, db := range databases {
			entries = append(entries, entryOf(db, f.Waves[i].Name, request.TargetVersion))
			a, ok := aimOf(db, request, catalogues)
			if !ok {
				continue
			}
			loose[first+j] = a
			if k := slices.IndexFunc(best, func(b aim) bool { return b.covers(a.Pin) }); k < 0 {
				best = append(best, a)
			} else if a.outranks(best[k]) {
				best[k] = a
			}
		}
		for _, a := range best {
			if !slices.ContainsFunc(pins, a.covers) {
				pins = append(pins, a.Pin)
			}
		}
		for j, a := range loose {
			entries[j].TargetVersion = pins[slices.IndexFunc(pins, a.covers)].Version
		}
	}
	return entries, pins
}
