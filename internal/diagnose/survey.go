package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// An Object is something in a live database that would fail an upgrade.
type Object struct {
	Database string
	// Path holds its identifiers, outermost first. Joined by dots, they spell it as the logs do.
	Path []string
	// Kind is what a log would call it, such as VIEW or aggregate, and Detail what its SQL needs
	// besides: an operand's type, a column.
	Kind, Detail string
	// NoSQL withholds the cause's usual statement, and SQL replaces it, where the catalog shows
	// that it would not work.
	NoSQL bool
	SQL   string
	// Evidence says what exactly is wrong with it. An object without a path is only that.
	Evidence string
}

// A Survey gathers causes that are found before an upgrade, and words them as a Diagnosis would
// after the failure. The zero value is ready to use. It is not safe for concurrent use.
type Survey struct {
	observations []observation
}

// Add records a cause, unless there are no objects. It panics on a code that Codes does not list.
func (s *Survey) Add(severity api.Severity, code api.Code, objects ...Object) {
	if len(objects) == 0 {
		return
	}
	o := s.observation(severity, code)
	for _, found := range objects {
		item := object{
			name: strings.Join(found.Path, "."), path: found.Path, database: found.Database,
			kind: found.Kind, detail: found.Detail, sql: found.SQL,
		}
		if found.NoSQL {
			item.kind = mentioned
		}
		o.objects.add(item)
		o.quote(found.Evidence)
	}
}

func (s *Survey) observation(severity api.Severity, code api.Code) *observation {
	for i, o := range s.observations {
		if o.cause.code == code && o.severity == severity {
			return &s.observations[i]
		}
	}
	for _, c := range slices.Concat(postgresCauses, mysqlCauses, surveyCauses) {
		if c.code == code {
			s.observations = append(s.observations, observation{cause: c, severity: severity, foreseen: true})
			return &s.observations[len(s.observations)-1]
		}
	}
	panic("diagnose: no cause has the code " + code)
}

// Skip records a check that could not run, in one database or in none.
func (s *Survey) Skip(database, what string, reason error) {
	evidence := what + ": " + reason.Error()
	if database != "" {
		evidence = database + ", " + evidence
	}
	s.Add(api.Warning, notInspected.code, Object{Database: database, Path: []string{cmp.Or(database, what)}, Evidence: evidence})
}

// Findings returns one finding for each cause and severity, gravest first.
func (s *Survey) Findings() api.Findings { return render(s.observations) }

// surveyCauses are those that only a look inside the database gives.
var surveyCauses = causeTable{
	notInspected,
	{
		code:    "table-without-replica-identity",
		summary: "Tables have no primary key or replica identity, so UPDATE and DELETE on them would fail in production for as long as they are published for logical replication.",
		fix:     "Give each a primary key. Failing that, have it identify rows by all of their columns, which is slow on a large table.",
	},
	{
		code:     "data-left-behind",
		summary:  "Some data does not reach the green of a blue/green deployment, and would be missing after the switchover.",
		fix:      `Move it to ordinary tables first, or upgrade in place. To consent to losing it, name each object in the request, as in "leaveBehind": ["public.cache"].`,
		advisory: true,
	},
	{
		code:    "blue-is-a-subscriber",
		summary: "The database has subscriptions, and the blue of a blue/green deployment cannot be a subscriber.",
		fix:     "Stop the publisher's writes, let each subscription catch up and drop it; create it again after the switchover. Or upgrade in place.",
	},
	{
		code:     "large-objects",
		summary:  "There are large objects. pg_upgrade copies the entry of each, so millions of them take hours and can exhaust memory.",
		fix:      "Remove the orphans with vacuumlo, and allow 32 GB of memory for 25 million.",
		advisory: true,
	},
	{
		code:     "third-party-libraries",
		summary:  "Functions need libraries that are no part of PostgreSQL, and SQL cannot show whether the new version has them.",
		fix:      "Look up their extensions in AWS's list for the new version, and update each to a version that it offers.",
		advisory: true,
	},
	{
		code:     "extension-not-updated",
		summary:  "Extensions could not be updated.",
		fix:      "Correct what the quoted lines describe, and update each as its owner.",
		sql:      outdatedExtensions.sql,
		advisory: true,
	},
}

var notInspected = &cause{
	code:     "not-inspected",
	summary:  "Part of the server could not be read, so it may hide a problem.",
	fix:      "Connect as the master user or grant what the quoted lines ask for, and run the command again. After a timeout, try at a quieter time.",
	advisory: true,
}
