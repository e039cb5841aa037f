// Package servertest finds the installations of PostgreSQL and MySQL that a make target has chosen
// for the tests, or for the generator of catalogs.
package servertest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// Variable names the environment variable that lists the installations, separated by spaces.
// Each is a folder with a name like postgresql-16 or mysql-8.0.
const Variable = "STEPUP_TEST_SERVERS"

// Postgres returns the installations of PostgreSQL, oldest first.
func Postgres() []server.Installation { return installations(server.PostgreSQL) }

// MySQL returns the installations of MySQL, oldest first.
func MySQL() []server.Installation { return installations(server.MySQL) }

func installations(engine server.Engine) []server.Installation {
	var found []server.Installation
	for dir := range strings.FieldsSeq(os.Getenv(Variable)) {
		if major, ours := strings.CutPrefix(filepath.Base(dir), string(engine)+"-"); ours {
			found = append(found, server.Installation{Engine: engine, Major: major, Dir: dir})
		}
	}
	slices.SortFunc(found, server.Installation.Compare)
	return found
}
