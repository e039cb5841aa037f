// Package catalog knows what each major version took away, from the catalogs of real servers.
// `make catalogs` writes its data.
package catalog

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Major is a major version, numbered for comparison: 906 is 9.6, 1500 is 15, 804 is 8.4.
type Major int

func (m Major) String() string {
	if m >= 1000 {
		return strconv.Itoa(int(m / 100))
	}
	return fmt.Sprintf("%d.%d", m/100, m%100)
}

// ErrTarget is in the error for a target that is no version of the engine, or is below the server's.
var ErrTarget = errors.New("wrong target version")

var (
	postgresVersion = regexp.MustCompile(`^(?:([1-9]\d)|(9)\.([0-6]))(?:\.(?:\d+|\*))?(?:-[\w.]+)?$`)
	mysqlVersion    = regexp.MustCompile(`^([589])\.(\d)(?:\.(?:\d+[a-z]?|\*|mysql_aurora[.\d]*))?(?:-[\w.-]+)?$`)
	auroraVersion   = regexp.MustCompile(`^([23])(?:\.\d+){0,3}$`)
)

// PostgresMajor reads a major or a full version of PostgreSQL.
func PostgresMajor(version string) (Major, error) {
	m := postgresVersion.FindStringSubmatch(version)
	if m == nil {
		return 0, fmt.Errorf("%w: %q is no version of PostgreSQL, such as 16 or 16.4", ErrTarget, version)
	}
	return major(m[1]+m[2], m[3]), nil
}

// MySQLMajor reads a major or a full version of MySQL, or Aurora's short form.
func MySQLMajor(version string) (Major, error) {
	if m := auroraVersion.FindStringSubmatch(version); m != nil {
		return map[string]Major{"2": 507, "3": 800}[m[1]], nil
	}
	m := mysqlVersion.FindStringSubmatch(version)
	if m == nil {
		return 0, fmt.Errorf("%w: %q is no version of MySQL, such as 8.0, 8.4.3 or Aurora's 3.05.2", ErrTarget, version)
	}
	return major(m[1], m[2]), nil
}

func major(first, second string) Major {
	a, _ := strconv.Atoi(first)
	b, _ := strconv.Atoi(second) // none is 0
	return Major(100*a + b)
}

// A Hop is an upgrade from one major version to another.
type Hop struct{ From, To Major }

// Crosses reports whether the hop starts below a version and reaches it.
func (h Hop) Crosses(m Major) bool { return h.From < m && m <= h.To }

// Validate refuses a downgrade.
func (h Hop) Validate() error {
	if h.To < h.From {
		return fmt.Errorf("%w: the server runs %s, and %s is older", ErrTarget, h.From, h.To)
	}
	return nil
}

// A Kind is a kind of thing that a version may take away.
type Kind string

// The kinds, each with an example of its names.
const (
	Relation         Kind = "relation"          // pg_catalog.pg_pltemplate
	Column           Kind = "column"            // pg_catalog.pg_constraint.consrc
	Type             Kind = "type"              // abstime
	Function         Kind = "function"          // pg_terminate_backend(integer): this very signature
	Call             Kind = "call"              // pg_stop_backup(): any function that takes these arguments
	Operator         Kind = "operator"          // @(box, box): likewise
	Setting          Kind = "setting"           // wal_keep_segments
	Library          Kind = "library"           // adminpack
	Extension        Kind = "extension"         // adminpack
	ExtensionVersion Kind = "extension-version" // hstore 1.6: as the default
	Identifier       Kind = "identifier"        // RANK: as a name without quotes
)

// A History is one engine's data: lines of a kind, a name, and the first major that lacks it for
// good. Libraries are listed even if they are still there, with a dash.
type History string

// The engines' histories.
var (
	//go:embed postgres.tsv
	Postgres History
	//go:embed mysql.tsv
	MySQL History
)

// The newest majors that the histories cover.
const (
	NewestPostgres Major = 1800
	NewestMySQL    Major = 804
)

// Removed returns the names of what a hop takes away.
func (h History) Removed(kind Kind, hop Hop) []string {
	return h.names(kind, func(removal string) bool {
		first, second, _ := strings.Cut(removal, ".")
		return hop.Crosses(major(first, second))
	})
}

// Known returns every name of a kind that the history lists.
func (h History) Known(kind Kind) []string {
	return h.names(kind, func(string) bool { return true })
}

func (h History) names(kind Kind, wanted func(removal string) bool) []string {
	names := []string{}
	for line := range strings.Lines(string(h)) {
		if rest, ok := strings.CutPrefix(line, string(kind)+"\t"); ok {
			if name, removal, _ := strings.Cut(rest, "\t"); wanted(strings.TrimSpace(removal)) {
				names = append(names, name)
			}
		}
	}
	return names
}
