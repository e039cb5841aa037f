// Package inventory lists the databases of many regions and accounts, the most urgent first. It only reads.
package inventory

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// A Report is the inventory at one moment.
type Report struct {
	SchemaVersion int        `json:"schemaVersion"`
	GeneratedAt   time.Time  `json:"generatedAt"`
	Regions       []string   `json:"regions"`
	Databases     []Database `json:"databases"`
	// Unread lists what could not be read. Without it, the report is whole.
	Unread      []Unread `json:"unread"`
	Rate        Rate     `json:"ratePerVcpuHour"`
	Assumptions []string `json:"assumptions"`
}

// Unread is a part of an account that the report lacks.
type Unread struct {
	// Role is empty for the caller's own account.
	Role   string `json:"role,omitempty"`
	Region string `json:"region"`
	What   string `json:"what"`
	Error  string `json:"error"`
}

func (u Unread) String() string {
	where := u.Region
	if u.Role != "" {
		where += " as " + u.Role
	}
	return "Could not read " + u.What + " in " + where + ": " + u.Error + "."
}

// A Database is one whole: a global database, a cluster, or an instance with its replicas.
type Database struct {
	Database string        `json:"database"`
	ARN      string        `json:"arn"`
	Account  string        `json:"account"`
	Region   string        `json:"region"`
	Kind     database.Kind `json:"kind"`
	Engine   string        `json:"engine"`
	// Version is the lowest among the members.
	Version string   `json:"version"`
	Major   string   `json:"major"`
	Members []Member `json:"members"`
	// NewestMinor is what latest-minor means for it; NextMajor is the best version of the lowest major that it can reach.
	NewestMinor string   `json:"newestMinor,omitempty"`
	NextMajor   string   `json:"nextMajor,omitempty"`
	Queued      []string `json:"queued"`

	// SupportEnds is the last day of its major's standard support, if RDS gives one.
	SupportEnds         Date   `json:"standardSupportEnds,omitzero"`
	ExtendedSupportEnds Date   `json:"extendedSupportEnds,omitzero"`
	DaysLeft            *int   `json:"daysLeft,omitempty"`
	Charge              Charge `json:"extendedSupport,omitzero"`

	Notes []string          `json:"notes,omitempty"`
	Tags  map[string]string `json:"tags"`
}

// A Member is a cluster or a lone instance.
type Member struct {
	ID      string        `json:"id"`
	Region  string        `json:"region"`
	Role    database.Role `json:"role"`
	Version string        `json:"version"`
	Status  string        `json:"status"`
}

// A Date is a day in UTC.
type Date struct{ day time.Time }

// DateOf returns the day of a time.
func DateOf(t time.Time) Date { return Date{t.UTC().Truncate(24 * time.Hour)} }

// IsZero reports whether there is no date.
func (d Date) IsZero() bool { return d.day.IsZero() }

func (d Date) String() string {
	if d.IsZero() {
		return ""
	}
	return d.day.Format(time.DateOnly)
}

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// Facts are what has been read of one account.
type Facts struct {
	rds.Census
	Catalogues fleet.Catalogues
	// Lifecycles are by engine and then by major.
	Lifecycles map[string]map[string]rds.Lifecycle
}

// Describe lists an account's databases.
func (f Facts) Describe(rate Rate, now time.Time) []Database {
	databases := make([]Database, len(f.Databases))
	for i, db := range f.Databases {
		d := Database{
			Database: db.ID, ARN: db.ARN, Account: accountOf(db.ARN), Region: db.Region, Kind: db.Kind, Engine: db.Engine,
			Version: db.Lowest(), Major: version.Major(db.Engine, db.Lowest()), Queued: queued(db), Tags: fleet.TagsOf(db),
		}
		for _, m := range db.Members {
			d.Members = append(d.Members, Member{m.ID, m.Region, m.Role, m.Lowest(), m.Status})
		}
		if refusal := plan.Unsupported(db); len(refusal) > 0 {
			d.Notes = append(d.Notes, refusal[0].Summary)
		} else if !slices.ContainsFunc(db.Regions(), func(region string) bool { return f.Catalogues[db.Engine][region] == nil }) {
			d.NewestMinor, d.NextMajor = f.targets(db)
		}
		if life := f.lifecycle(db); !life.StandardEnds.IsZero() {
			d.SupportEnds, d.ExtendedSupportEnds = DateOf(life.StandardEnds), DateOf(life.ExtendedEnds)
			d.DaysLeft = new(int(d.SupportEnds.day.Sub(DateOf(now).day).Hours() / 24))
			f.estimate(&d, db, rate, now)
		}
		databases[i] = d
	}
	return databases
}

// lifecycle goes by the catalogue's name for the major where that finds one: Aurora MySQL's has two.
func (f Facts) lifecycle(db database.Database) rds.Lifecycle {
	live := db.Lowest()
	return cmp.Or(f.Lifecycles[db.Engine][f.Catalogues[db.Engine][db.Members[0].Region][live].Major], f.Lifecycles[db.Engine][version.Major(db.Engine, live)])
}

// targets finds its versions as a plan would, so that each can be given to a request as it stands.
func (f Facts) targets(db database.Database) (newestMinor, nextMajor string) {
	reach := func(target string) string {
		route, findings := plan.Route(plan.Facts{Request: api.Request{TargetVersion: target}, Database: db, Catalogues: f.Catalogues[db.Engine]})
		if findings.Blocked() {
			return ""
		}
		return route.To
	}
	live, tried := db.Lowest(), map[string]bool{}
	for _, v := range f.Catalogues[db.Engine][db.Members[0].Region].Versions() {
		if major := version.Major(db.Engine, v); nextMajor == "" && !tried[major] && version.Compare(v, live) > 0 && !version.SameMajor(db.Engine, v, live) {
			tried[major], nextMajor = true, reach(major)
		}
	}
	return reach(version.LatestMinor), nextMajor
}

func queued(db database.Database) []string {
	changes := []string{}
	for _, m := range db.Members {
		for _, n := range m.Nodes() {
			if n.PendingVersion != "" {
				changes = append(changes, n.ID+": EngineVersion "+n.PendingVersion)
			}
			for _, change := range n.Queued {
				changes = append(changes, n.ID+": "+change)
			}
		}
	}
	return changes
}

func accountOf(arn string) string {
	if parts := strings.Split(arn, ":"); len(parts) > 4 {
		return parts[4]
	}
	return ""
}

// Behind reports whether a newer minor is on offer.
func (d Database) Behind() bool { return d.NewestMinor != "" && d.NewestMinor != d.Version }

// byUrgency puts first the support that ends soonest, then the dearest, then those behind on minors.
func byUrgency(a, b Database) int {
	last := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(last(a.SupportEnds.IsZero()), last(b.SupportEnds.IsZero())), a.SupportEnds.day.Compare(b.SupportEnds.day),
		cmp.Compare(b.Charge.MonthlyUSD, a.Charge.MonthlyUSD), cmp.Compare(last(!a.Behind()), last(!b.Behind())),
		cmp.Compare(a.Database, b.Database), cmp.Compare(a.ARN, b.ARN))
}
