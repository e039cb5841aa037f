//go:build external

package live

import (
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestARevertInPlaceHasTheRowsFromBeforeTheUpgrade(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.open(t, "")
	app := a.connect("app")
	app.exec("CREATE TABLE notes (body text)", "INSERT INTO notes VALUES ('before')")
	wantOutcome(t, a.upgrade(withSQL), api.Upgraded)
	app.exec("INSERT INTO notes VALUES ('later')")
	wantOutcome(t, a.revert(), api.Refused)

	reverted := a.revert(`"acceptLostWrites": true`)
	wantOutcome(t, reverted, api.Reverted)
	const notes = "SELECT array_agg(body ORDER BY body)::text FROM notes"
	app.want("SELECT version()", postgres.major(0))
	app.want("SELECT (current_setting('max_logical_replication_workers') <> '0')::text", "true")
	app.exec("INSERT INTO notes VALUES ('reverted')")
	app.want(notes, "{before,reverted}")
	aside := a.connect(wantFinding(t, reverted, api.Warning, api.SetAsideKept).Resource)
	aside.want("SELECT version()", postgres.major(1))
	aside.want(notes, "{before,later}")
	aside.wantError("DELETE FROM notes", "read-only")
}
