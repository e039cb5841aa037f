package bluegreen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/wayback"
)

// protectedGreen lists the members of green that have taken over deletion protection from blue.
func protectedGreen(blue, green database.Database) (protected []database.Ref) {
	for _, m := range green.Members {
		if _, isBlue := blue.Member(m.ARN); m.Traits.DeletionProtection && database.NamedGreen(m.Ref) && !isBlue {
			protected = append(protected, m.Ref)
		}
	}
	return protected
}

// deploymentName is the same for every run of one upgrade, so that a later one adopts the deployment.
func deploymentName(db database.Database, p plan.Plan) string {
	return deploymentStem(db) + plan.Digest(digestLength, db.ARN, p.To)
}

const digestLength = 8

func deploymentStem(db database.Database) string { return plan.Prefix + plan.Slug(db.ID, 40) + "-" }

// greenHop returns the hop that RDS is asked to take while it creates green. It takes none for a
// MySQL major with a custom option group, nor for a major before which green would run blue's jobs,
// since it has blue's group until then. Green takes such a hop afterwards.
func greenHop(db database.Database, p plan.Plan) (plan.Hop, bool) {
	hop := p.Hops[0]
	if hop.Major && runsJobs(db.Attachments(), p) {
		return hop, false
	}
	return hop, !hop.Major || !version.IsMySQL(db.Engine) || !slices.ContainsFunc(db.Members, func(m database.Member) bool { return !database.IsDefaultGroup(m.OptionGroup) })
}

// logical reports whether green follows blue by PostgreSQL's logical replication.
func logical(db database.Database, p plan.Plan) bool {
	_, major := p.FirstMajor()
	return db.Engine == "aurora-postgresql" || db.Engine == "postgres" && major
}

// AddSteps implements plan.Strategy. Green mirrors every cluster and instance.
func (Strategy) AddSteps(d *plan.Draft) {
	pauseJobs(d)
	step := func(action api.Action, summary string) api.Step {
		return api.Step{
			Hop: 1, Action: action, Member: d.Database.Primary().Ref, Summary: summary,
			From: d.From, To: d.To, Outage: action == api.SwitchOver, Status: api.StepPlanned,
		}
	}
	d.DuplicatesMayExist = d.Deployments == nil || len(unswitched(d.Database, d.Deployments)) > 0
	d.Duplicated, d.Steps = d.Database.Nodes(), append(d.Steps,
		step(api.BuildGreen, fmt.Sprintf("Build a green copy of %s on %s, and let it catch up", d.Database.ID, strings.Join(plan.Versions(d.Hops), ", then "))),
	)
	if d.Request.SQL != nil && losesStatistics(d.Database, d.Plan) {
		d.Steps = append(d.Steps, api.Step{Hop: 1, Action: api.Analyze, Member: d.Database.Primary().Ref, Status: api.StepPlanned, Summary: "Run ANALYZE in every database of green"})
	}
	d.Steps = append(d.Steps, step(api.SwitchOver, fmt.Sprintf("Switch over: green takes the name and endpoints of %s, and old blue is kept", d.Database.ID)))
	wayback.AddStep(d)
}

// Check implements plan.Strategy.
func (Strategy) Check(d *plan.Draft) {
	checkExclusions(d)
	checkPrerequisites(d)
	wayback.Check(d)
	if d.Request.SQL == nil {
		warnOfWhatIsUnseen(d)
	}
}

// leastForLogical is the first minor of each major from which PostgreSQL can be blue.
var leastForLogical = map[string]string{"11": "11.21", "12": "12.16", "13": "13.12", "14": "14.9", "15": "15.4", "16": "16.1"}

func checkExclusions(d *plan.Draft) {
	db, primary := d.Database, d.Database.Primary()
	exclude := func(resource, what, fix string, objects ...string) {
		d.Findings.Add(api.Block(api.BlueGreenUnsupported, resource, "A blue/green deployment does not support "+what+".", fix, objects...))
	}
	if !version.IsPostgres(db.Engine) && !version.IsMySQL(db.Engine) {
		exclude(db.ID, db.Engine, "Upgrade in place.")
	}
	if primary.Kind == database.KindCluster && !version.IsAurora(db.Engine) {
		exclude(db.ID, "Multi-AZ DB clusters", "Upgrade in place.")
	}
	if primary.Traits.ManagedPassword {
		exclude(primary.ID, "a master password that is managed in Secrets Manager", "Manage the password yourself until after the switchover, or upgrade in place.")
	}
	if len(db.Outsiders) > 0 || db.Kind != database.KindGlobal && primary.Traits.PartOf != nil {
		exclude(db.ID, "replication from or to a database outside it", "End that replication first, or upgrade in place.", db.Outsiders...)
	}
	if len(d.Integrations) > 0 {
		exclude(db.ID, "a switchover with a zero-ETL integration", "Delete the integration and create it again afterwards, or upgrade in place.", d.Integrations...)
	}
	for _, m := range db.Members {
		if m.Role == database.Replica && m.Region != primary.Region {
			exclude(m.ID, "the cross-region replica "+m.ID, "Delete or promote it first, or upgrade in place.", m.ID)
		} else if m.Role == database.Replica && plan.Depth(db, m.ARN) > 1 {
			exclude(m.ID, "the cascading replica "+m.ID, "Delete or promote it first, or upgrade in place.", m.ID)
		}
	}
}

func checkPrerequisites(d *plan.Draft) {
	db, primary := d.Database, d.Database.Primary()
	need := func(what, fix string, objects ...string) {
		d.Findings.Add(api.Block(api.BlueGreenPrerequisite, primary.ID, fmt.Sprintf("A blue/green deployment of %s needs %s.", db.ID, what), fix, objects...))
	}
	setting := func(name, value string, on bool) {
		_, group, _ := d.Value(primary, name)
		switch {
		case !on:
			need(name+" switched on", fmt.Sprintf("Set it to %s in a custom group for %s, and reboot.", value, primary.ID), name)
		case slices.ContainsFunc(primary.Attachments(), func(a database.Attachment) bool { return a.Group == group && !plan.InEffect(primary, a) }):
			need(fmt.Sprintf("%s in effect, and %s is not in sync", name, group.Name), "Reboot the instances, the writer first.", name)
		}
	}
	if primary.Kind == database.KindInstance && primary.Traits.BackupDays == 0 {
		need("automated backups", "Set a backup retention period above 0.")
	}
	if version.IsAurora(db.Engine) && version.IsMySQL(db.Engine) {
		format, _, set := d.Value(primary, "binlog_format")
		setting("binlog_format", "ROW", set && !strings.EqualFold(format, "off"))
	}
	if !logical(db, d.Plan) {
		return
	}
	setting("rds.logical_replication", "1", d.IsOn(primary, "rds.logical_replication"))
	least, listed := leastForLogical[version.Major(db.Engine, d.From)]
	if !listed {
		least = leastForLogical["11"]
	}
	if version.Compare(d.From, least) < 0 {
		need(fmt.Sprintf("%s or later, and it is on %s", least, d.From), "Upgrade it in place to "+least+" or later first.")
	}
	// RDS chooses the replication when it creates green, and a physical replica cannot take a major.
	if first := d.Hops[0]; !first.Major && !version.IsAurora(db.Engine) {
		need(fmt.Sprintf("a route that begins with the major, and this one goes by %s", first.To), "Upgrade it to "+first.To+" first.")
	}
	d.Findings.Add(api.Warn(api.BlueMustRest, db.ID,
		"Green follows blue by logical replication. Until the switchover, blue must run no DDL and write no large objects, or the deployment has to be recreated.",
		"Hold schema migrations meanwhile."))
}
