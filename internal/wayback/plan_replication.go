package wayback

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// longestRetention is the most that RDS for MySQL keeps a binary log for.
const longestRetention = 168 * time.Hour

// AddStep adds the step that follows the switchover, where the request asks for a way back.
func AddStep(d *plan.Draft) {
	if d.Request.WayBack != nil {
		d.Steps = append(d.Steps, followStep(d.Database, len(d.Hops), d.Request.FollowFor()))
	}
}

func followStep(db database.Database, hop int, duration time.Duration) api.Step {
	return api.Step{
		Hop: hop, Action: api.Follow, Member: db.Primary().Ref, Status: api.StepPlanned,
		Summary: fmt.Sprintf("Have old blue follow %s for %s, as the way back", db.ID, datafile.Duration(duration)),
	}
}

// Check refuses a way back that the database cannot have.
func Check(d *plan.Draft) {
	if d.Request.WayBack == nil {
		return
	}
	db := d.Database
	refuse := func(why, fix string) {
		d.Findings.Add(api.Block(api.WayBackUnsupported, db.ID, "Old blue could not follow production: "+why+".", fix))
	}
	const without = "Leave wayBack out. A revert then loses the writes since the switchover."
	majors := slices.DeleteFunc(slices.Clone(d.Hops), func(h plan.Hop) bool { return !h.Major })
	switch mysql := version.IsMySQL(db.Engine); {
	case db.Kind == database.KindGlobal:
		refuse("going back would have to rename a global database and its clusters in every region, which stepup does not do", "Leave wayBack out.")
	case !plan.SpeaksSQL(db):
		refuse("stepup sets up that replication for PostgreSQL and MySQL only", without)
	case db.Engine == "postgres" && len(majors) == 0:
		refuse("the green of an RDS for PostgreSQL minor is a physical replica, on which nothing can be prepared before the switchover", without)
	case !mysql && version.Compare(d.To, "13") < 0:
		refuse("PostgreSQL cannot cap the WAL that a slot keeps before version 13", "Choose 13 or later, or leave wayBack out.")
	case mysql && len(majors) > 1:
		refuse("MySQL does not replicate across two majors", "Upgrade one major at a time.")
	case mysql && d.Request.FollowFor() > longestRetention:
		refuse("RDS keeps a binary log for at most 168 hours", `Ask for "wayBack": "168h" or less.`)
	case mysql && len(majors) == 1 && version.Major(db.Engine, d.From) == "5.7":
		d.Findings.Add(api.Warn(api.WayBackBestEffort, db.ID,
			"MySQL does not support replication from 8.0 to 5.7. One write from a session that uses the collation utf8mb4_0900_ai_ci stops it, "+
				"and so do roles, new users, compressed transactions and partial JSON updates. A revert then refuses, unless you accept lost writes.",
			"Have every client name a collation that 5.7 has, such as utf8mb4_general_ci, for as long as you need the way back."))
	}
	if version.IsPostgres(db.Engine) && !d.Findings.Has(api.WayBackUnsupported) {
		d.Findings.Add(api.Note(api.WayBackLimits, db.ID,
			fmt.Sprintf("While old blue follows, production must run no DDL, or a revert cannot keep every write. Unless your group sets %s, "+
				"the new group caps it at %d MB, so that a stuck way back cannot fill production's storage.", plan.WALCap, plan.WALCapMB(db)),
			"Hold schema migrations meanwhile. The cap applies to every replication slot, so reset it afterwards if you want none."))
	}
}

// Inspect looks inside blue for what would stop it from following production. The request asks for
// what rests on this, so a check that cannot run is a blocker, except in a plan that the deployed stack will repeat.
func Inspect(ctx context.Context, w *workflow.Workflow, s *run.State) {
	j := &s.Production
	if s.Request.WayBack == nil || j.Findings.Has(api.WayBackUnsupported) {
		return
	}
	answer, err := w.SQL(ctx, s.SQLTask(sqltask.CheckWayBack))
	if j.Findings.Add(answer.Findings.About(j.Database.ID)...); err != nil {
		finding := workflow.Skipped(j.Database.ID, "whether old blue could follow production", err)
		if !s.Request.DryRun || !w.Policy.RequireTag {
			finding.Severity, finding.Fix = api.Blocker, "Give stepup a way into the database, or leave wayBack out."
		}
		j.Findings.Add(finding)
	}
}
