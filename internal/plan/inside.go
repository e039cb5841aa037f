package plan

import (
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// Inspectable reports whether the route has a major of an engine whose inside stepup can check.
func Inspectable(db database.Database, p Plan) bool {
	return lastMajor(p.Hops) >= 0 && SpeaksSQL(db)
}

// SpeaksSQL reports whether stepup can connect to the database's engine.
func SpeaksSQL(db database.Database) bool {
	return version.IsPostgres(db.Engine) || version.IsMySQL(db.Engine) && db.Engine != "mariadb"
}

func (d *Draft) checkInside() {
	if d.Request.Queries != nil && !SpeaksSQL(d.Database) {
		d.Findings.Add(api.Block(api.QueriesNotChecked, d.Database.ID, "stepup compares the queries of PostgreSQL and MySQL only, and this is "+d.Database.Engine+".", "Leave queries out."))
	}
	if d.Request.SQL == nil && Inspectable(d.Database, d.Plan) {
		d.Findings.Add(api.Note(api.InsideUnchecked, d.Database.ID,
			"No SQL checks were run on the database. Most major upgrades that fail do so on something that the RDS API cannot show.",
			`Run 'stepup check --dsn DSN --to `+d.To+`', or add "sql": {"secretArn": "..."} to the request.`))
	}
}

// analyzeSteps rebuilds the statistics that a PostgreSQL major drops, if the request gives a way in.
func (d *Draft) analyzeSteps() []api.Step {
	planned := slices.ContainsFunc(d.Steps, func(step api.Step) bool { return step.Action == api.Analyze })
	if planned || d.Request.SQL == nil || !version.IsPostgres(d.Database.Engine) || lastMajor(d.Hops) < 0 && len(d.Owed) == 0 {
		return nil
	}
	return []api.Step{{
		Hop: len(d.Hops), Action: api.Analyze, Member: d.Database.Primary().Ref, Status: api.StepPlanned,
		Summary: "Run ANALYZE in every database",
	}}
}
