// Package rehearsal tries an upgrade on a copy of the primary: it makes the copy, has the workflow
// upgrade it, judges the result, and removes the copy.
package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// Before returns the strategy with a rehearsal ahead of it, where the request asks for one.
func Before(strategy plan.Strategy) plan.Strategy { return rehearsed{strategy} }

type rehearsed struct{ plan.Strategy }

func (r rehearsed) AddSteps(d *plan.Draft) {
	if r.Strategy.AddSteps(d); d.Request.Rehearse == "" {
		return
	}
	planIsolation(d)
	primary, summary := d.Database.Primary(), "Rehearse on a copy of %s, and go on only if that works"
	if d.Request.Rehearse == api.Only {
		summary = "Rehearse on a copy of %s, and stop there: the steps below are not taken"
	}
	d.Steps = slices.Insert(d.Steps, 0, api.Step{Hop: d.Steps[0].Hop, Action: api.Rehearse, Member: primary.Ref, Status: api.StepPlanned, Summary: fmt.Sprintf(summary, primary.ID)})
	if writer, _ := primary.LogHost(); d.Duplicated == nil { // the copy is gone before the strategy makes anything
		d.Duplicated = slices.DeleteFunc(primary.Nodes(), func(n database.Node) bool { return n.Ref != primary.Ref && n.Ref != writer })
	}
}

// planCopy returns production's route, for a copy of its primary. Production's groups are
// carried as they would be, and the copy gets their substitutes.
func planCopy(production *run.Job, theCopy database.Database) plan.Plan {
	primary, copied := production.Database.Primary(), theCopy.Primary()
	writer, _ := primary.LogHost()
	host, _ := copied.LogHost()
	pairs, substitutes := map[database.Ref]database.Ref{primary.Ref: copied.Ref, writer: host}, production.Plan.CopyGroups
	d := plan.ForTrial(production.Plan, theCopy, pairs)
	d.AddCarrySteps()
	for i, hop := range substitutes.Along(production.Database, production.Plan).Hops {
		attached := plan.OnTrial(hop.Groups, pairs)
		for _, a := range d.Hops[i].Groups {
			if a.Source != "" && !slices.Contains(attached, a) {
				attached = append(attached, database.Attachment{Group: a.Group, Source: a.Source}) // for no node
			}
		}
		d.Hops[i].Groups = attached
	}
	d.UseSubstitutes(substitutesAhead(substitutes, d.Hops))
	d.AddUpgradeSteps()
	return d.Plan
}

// untested says what a rehearsal cannot show.
func untested(db database.Database) api.Finding {
	limits := []string{"the load of your applications"}
	if version.IsPostgres(db.Engine) {
		limits = append(limits, "logical replication slots and prepared transactions, which a copy may not have")
	}
	if db.Kind == database.KindGlobal {
		limits = append(limits, "the other regions and the global call, since only the primary is copied")
	} else if len(db.Members) > 1 {
		limits = append(limits, "the replicas, which can lengthen the outage")
	}
	if version.IsAurora(db.Engine) && len(db.Primary().Instances) > 1 {
		limits = append(limits, "the readers, since the copy has only a writer")
	}
	return api.Note(api.RehearsalLimits, db.ID, "A copy's times are estimates, and it cannot show: "+strings.Join(limits, "; ")+".", "Check those yourself.")
}
