package wayback

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Plan makes the plan of a revert or a keep from the record of the last upgrade, and takes the lock.
func Plan(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := &s.Production
	stored, err := find(ctx, w, s.Request)
	if err != nil {
		return "", err
	} else if stored == nil {
		j.Findings.Add(noRecord(s.Request.Subject(w.RDS.Region())))
		return run.Ending, nil
	}
	if j.Database = (database.Database{Ref: stored.Before.Ref, Engine: stored.Before.Engine}); !s.Request.DryRun {
		if err := w.Hold(ctx, s, 0); err != nil || j.Findings.Blocked() {
			return run.Ending, err
		}
	}
	production, old, err := sides(ctx, w, stored)
	if err != nil {
		return "", err
	}
	b := cmp.Or(inForce(stored, primaryOf(production)), stored)
	if b != stored {
		if _, old, err = sides(ctx, w, b); err != nil {
			return "", err
		}
	}
	b.SQL, s.WayBack = cmp.Or(s.Request.SQL, b.SQL), b
	if s.Request.Revert && needsRestore(b, production) {
		findings, err := planRestore(ctx, w, b, production)
		if j.Findings.Add(findings...); err != nil || findings.Blocked() {
			return run.Ending, err
		}
	}
	p, findings := planKeep(b, production)
	if s.Request.Revert {
		p, findings = planRevert(s.Request, b, production, old)
	}
	if j.Plan, j.Hop = p, 1; len(production.Members) > 0 {
		j.Adopt(production, p)
	}
	if j.Findings.Add(findings...); len(p.Steps) == 0 {
		return run.Ending, nil
	}
	if wanted := cmp.Or(s.Gates.PlanID, s.Request.PlanID); wanted != "" && wanted != p.ID && b.Revert.Status != run.Renaming {
		j.Findings.Add(api.Block(api.PlanMoved, j.Database.ID, "The database, or its way back, has changed since the plan "+wanted+" was made.", "Plan again."))
	}
	if s.Request.Revert && b.Revert.Status != run.Renaming {
		checkRevert(ctx, w, s, old)
	}
	if j.Findings.Blocked() || s.Request.DryRun {
		return run.Ending, nil
	}
	return run.PreparingRevert, nil
}

// find returns the record of the database that a request names, or nil.
func find(ctx context.Context, w *workflow.Workflow, request api.Request) (*run.WayBack, error) {
	subject := request.Subject(w.RDS.Region())
	for _, kind := range []database.Kind{database.KindCluster, database.KindInstance} {
		if ref := subject; ref.Kind == "" || ref.Kind == kind {
			ref.Kind = kind
			if b, err := w.Store.WayBack(ctx, ref, request.RoleARN); b != nil || err != nil {
				return b, err
			}
		}
	}
	return nil, nil
}

func noRecord(subject database.Ref) api.Finding {
	return api.Block(api.NothingToRevert, subject.ID,
		fmt.Sprintf("There is no record of an upgrade of %s in %s. stepup keeps none for a global database, and a local run's is on the machine that ran it.", subject.ID, subject.Region),
		"Check the name, the region and --local. Otherwise go back by hand. "+runbook)
}

// runbook is the way back for what stepup does not automate.
const runbook = "1. Find the upgrade with 'stepup history', and show its result with 'stepup watch'. " +
	"2. Run the restore commands of that result; after blue/green, use old blue instead. " +
	"3. Stop the application's writes, and export what it has written since. " +
	"4. Rename the upgraded database, and then give the old one its name; for a global database, add the other regions again. " +
	"5. Put the old version and groups back in your infrastructure code."

func planKeep(b *run.WayBack, production database.Database) (plan.Plan, api.Findings) {
	version := primaryOf(production).Version
	p := plan.Plan{ID: planID(b, "keep"), From: version, To: version}
	if b.Revert.Status == run.Renaming {
		return p, api.Findings{api.Block(api.RevertUnfinished, b.Before.ID, "A revert has begun to move the names, so it can only be finished.", "Finish it:\n"+command("revert", b))}
	}
	if b.Replication.Exists() || b.Revert.Status == run.WritesStopped {
		p.Steps = []api.Step{{Hop: 1, Action: api.RemoveReplication, Member: b.Before.Ref, Status: api.StepPlanned, Summary: "Remove the replication to old blue, which is kept"}}
	}
	return p, nil
}

// planID has the shape of an upgrade's. It stays the same for as long as the same writes are at stake.
func planID(b *run.WayBack, what string) string {
	return fmt.Sprintf("t%s-r%s-g%s-q%s", plan.Digest(8, b.Before.Primary().ResourceID), plan.Digest(8, b.From(), b.To), plan.Digest(8, b.Deployment), plan.Digest(8, what))
}

// planRevert returns the steps back to the old version. It notes the renames in the record, unless they have begun.
func planRevert(request api.Request, b *run.WayBack, production, old database.Database) (p plan.Plan, findings api.Findings) {
	id, primary, way := b.Before.ID, primaryOf(production), best(b)
	p = plan.Plan{ID: planID(b, string(way.Kind)), From: cmp.Or(primary.Version, b.To), To: b.From()}
	if way.Kind == api.ByRestore {
		p.ID = planID(b, string(way.Kind)+moment(way.LosesWritesSince))
	}
	refuse := func(why, fix string) (plan.Plan, api.Findings) {
		return p, api.Findings{api.Block(api.NothingToRevert, id, why, fix)}
	}
	switch {
	case b.Revert.Status == run.Renaming:
		p.From = b.To
		findings.Add(api.Note(api.RevertUnfinished, id, "An earlier revert has begun to move the names, and this run finishes it.", "Nothing."))
	case len(production.Members) == 0:
		return refuse(fmt.Sprintf("This account no longer has a database %s in %s.", id, b.Before.Region), "Go back by hand. "+runbook)
	case primary.Version == b.From():
		return p, nil
	case b.Revert.Status == run.Reverted, b.Green != nil && !b.SwitchedTo(primary), b.Green == nil && primary.ResourceID != b.Before.Primary().ResourceID:
		return refuse(id+" is not the database that stepup last upgraded.", "Go back by hand. "+runbook)
	case b.Green != nil && len(old.Members) == 0:
		return refuse("The old blue of "+id+" has been deleted.", "Go back by hand, from the snapshot. "+runbook)
	case b.Green == nil:
		findings = append(obstacles(production, old), loss(request, b, way)...)
	default:
		b.Revert.Aside, b.Revert.Back = asideNames(production), originalNames(b.Before, old)
		findings = append(obstacles(production, old), loss(request, b, way)...)
	}
	p.Hops = []plan.Hop{{From: p.From, To: p.To, Major: !version.SameMajor(b.Before.Engine, p.From, p.To)}}
	p.Steps = revertSteps(b, way)
	return p, findings
}

func revertSteps(b *run.WayBack, way api.WayBack) []api.Step {
	id, aside, old := b.Before.ID, b.Revert.Aside[0].To, b.Revert.Back[0].From.ID
	renaming, lossless := b.Revert.Status == run.Renaming, way.Kind == api.ByReplication
	stop := "Stop writes on " + id
	if lossless {
		stop += ", let " + old + " catch up, and compare the rest"
	}
	var steps []api.Step
	add := func(wanted, outage bool, action api.Action, summary string) {
		if wanted {
			steps = append(steps, api.Step{Hop: 1, Action: action, Member: b.Before.Ref, Summary: summary, Outage: outage, Status: api.StepPlanned})
		}
	}
	add(!renaming && lossless, false, api.Compare, fmt.Sprintf("Compare the data of %s with that of %s, while it is serving", id, old))
	add(!renaming && b.Green == nil, false, api.RestoreBackup, restoreSummary(b))
	add(!renaming && b.Green != nil, false, api.ReadyOldBlue, "Lift the protection that keeps "+old+" read-only")
	add(!renaming && b.SQL != nil, true, api.StopWrites, stop)
	add(true, true, api.SetAside, fmt.Sprintf("Rename %s to %s, and keep it", id, aside))
	add(b.Replication.Fenced, true, api.Release, "End the replication on "+old)
	add(true, true, api.TakeName, fmt.Sprintf("Rename %s to %s", old, id))
	add(true, true, api.Open, fmt.Sprintf("Read %s back on %s, open for writes", id, b.From()))
	return steps
}

// asideNames gives every cluster and instance of the upgraded database another name, the primary first.
func asideNames(production database.Database) (renames []run.Rename) {
	for _, n := range production.Nodes() {
		if strings.HasPrefix(n.ID, database.AutoScalingPrefix) { // nobody connects to one by its name
			continue
		}
		renames = append(renames, run.Rename{From: n.Ref, ResourceID: n.ResourceID, To: plan.Slug(n.ID, 49) + "-upgraded-" + plan.Digest(4, n.ResourceID)})
	}
	return renames
}

// originalNames gives each of old blue's clusters and instances the name that it had. One that was added since keeps its own.
func originalNames(before, old database.Database) (renames []run.Rename) {
	was := before.Nodes()
	for _, n := range old.Nodes() {
		if i := slices.IndexFunc(was, func(other database.Node) bool { return other.ResourceID == n.ResourceID }); i >= 0 && !strings.HasPrefix(n.ID, database.AutoScalingPrefix) {
			renames = append(renames, run.Rename{From: n.Ref, ResourceID: n.ResourceID, To: was[i].ID})
		}
	}
	return renames
}

// obstacles finds what would stop a rename halfway, or what a rename would set off.
func obstacles(production, old database.Database) api.Findings {
	return append(plan.Readiness(production, plan.Plan{}), plan.Readiness(old, plan.Plan{})...).Blockers()
}

// loss says what a revert would lose, which is a blocker without consent.
func loss(request api.Request, b *run.WayBack, way api.WayBack) api.Findings {
	if way.Kind == api.ByReplication {
		return nil
	}
	return consented(request, api.Findings{api.Block(api.WritesLost, b.Before.ID,
		fmt.Sprintf("A revert loses every write since %s. They stay in the upgraded database, which is kept as %s.", moment(way.LosesWritesSince), b.Revert.Aside[0].To),
		`To go back without them, add --accept-lost-writes, or "acceptLostWrites": true.`)})
}

// consented lowers the findings about lost writes to warnings, if the request accepts that.
func consented(request api.Request, findings api.Findings) api.Findings {
	for i, f := range findings {
		if request.AcceptLostWrites && f.Code == api.WritesLost {
			findings[i].Severity, findings[i].Fix = api.Warning, "Copy what you need from the upgraded database afterwards."
		}
	}
	return findings
}

// checkRevert adds what the stack's policy says, and what can be seen quickly inside the two databases.
func checkRevert(ctx context.Context, w *workflow.Workflow, s *run.State, old database.Database) {
	j, b := &s.Production, s.WayBack
	feature := api.FeatureBlueGreen
	if b.Green == nil { // a restore is a copy
		feature = api.FeatureRehearsal
	}
	if j.Findings.Add(append(w.Policy.Check(s.Request), w.Policy.Needs(feature)...)...); w.Policy.RequireTag {
		every := plan.Plan{Steps: []api.Step{{Action: api.SwitchOver}}}
		j.Findings.Add(append(plan.Unmanaged(j.Database, every), plan.Unmanaged(old, every)...)...)
	}
	j.Findings.Add(plan.Timing(s.Request, j.Database, s.StartedAt)...)
	if b.SQL == nil || w.SQL == nil || b.Revert.Status == run.WritesStopped || j.Findings.Blocked() {
		return
	}
	answer, err := w.SQL(ctx, task(sqltask.CheckRevert, b, primaryOf(old), j.Database.Primary()))
	switch j.Findings.Add(consented(s.Request, answer.Findings.About(j.Database.ID))...); {
	case err != nil && b.Replication.Fenced:
		j.Findings.Add(unreachable(b, err))
	case err != nil: // nothing is to be saved, so the renames will do, as they do without sql
		j.Findings.Add(workflow.Skipped(j.Database.ID, "the inside of the databases, so only the rename stops the writes", err))
		b.SQL = nil
		j.Plan.Steps = revertSteps(b, best(b))
	case !b.Replication.Fenced, version.IsMySQL(b.Before.Engine): // whose old blue follows DDL too
		b.Databases = answer.Databases
	}
}

func unreachable(b *run.WayBack, err error) api.Finding {
	return api.Block(api.RevertFailed, b.Before.ID, fmt.Sprintf("The revert cannot work inside the databases: %.500s.", rds.Explain(err)),
		`Check that both are available and accept the login. A request can name another secret in "sql".`)
}
