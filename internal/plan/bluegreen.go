package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// A Deployment is a blue/green deployment as RDS describes it.
type Deployment struct {
	ID, Name, Status, Details string
	// Region is where blue's primary was when it was created.
	Region string
	// Source and Target are the ARNs of blue and green, and Members maps the one's parts to the other's.
	Source, Target string
	Members        map[string]string
	// Upgrade is the status of the task that upgrades green.
	Upgrade string
}

// Switched reports whether green is becoming production, or has become it.
func (d Deployment) Switched() bool {
	return d.Status == "SWITCHOVER_IN_PROGRESS" || d.Status == "SWITCHOVER_COMPLETED"
}

// NamedGreen reports whether a database has the kind of name that RDS gives to green until the switchover.
func NamedGreen(ref database.Ref) bool { return strings.Contains(ref.ID, "-green-") }

// ProtectedGreen lists the members of green that have taken over deletion protection from blue.
func ProtectedGreen(blue, green database.Database) (protected []database.Ref) {
	for _, m := range green.Members {
		if _, isBlue := blue.Member(m.ARN); m.Traits.DeletionProtection && NamedGreen(m.Ref) && !isBlue {
			protected = append(protected, m.Ref)
		}
	}
	return protected
}

// DeploymentName is the same for every run of one upgrade, so that a later one adopts the deployment.
func DeploymentName(db database.Database, p Plan) string {
	return Prefix + slug(db.ID, 40) + "-" + digest(8, db.ARN, p.To)
}

// GreenHop returns the hop that RDS is asked to take while it creates green. It takes none for a
// MySQL major with a custom option group; green takes that afterwards.
func GreenHop(db database.Database, p Plan) (Hop, bool) {
	hop := p.Hops[0]
	return hop, !hop.Major || !version.IsMySQL(db.Engine) || !slices.ContainsFunc(db.Members, func(m database.Member) bool { return !database.IsDefaultGroup(m.OptionGroup) })
}

// Logical reports whether green follows blue by PostgreSQL's logical replication.
func Logical(db database.Database, p Plan) bool {
	return db.Engine == "aurora-postgresql" || db.Engine == "postgres" && lastMajor(p.Hops) >= 0
}

func (d *draft) blueGreen() bool { return d.Request.Strategy == api.BlueGreen }

func (d *draft) blueGreenSteps() []api.Step {
	step := func(action api.Action, summary string) api.Step {
		return api.Step{
			Hop: 1, Action: action, Member: d.Database.Primary().Ref, Summary: summary,
			From: d.From, To: d.To, Outage: action == api.SwitchOver, Status: api.StepPlanned,
		}
	}
	return []api.Step{
		step(api.BuildGreen, fmt.Sprintf("Build a green copy of %s on %s, and let it catch up", d.Database.ID, strings.Join(Versions(d.Hops), ", then "))),
		step(api.SwitchOver, fmt.Sprintf("Switch over: green takes the name and endpoints of %s, and old blue is kept", d.Database.ID)),
	}
}

// leastForLogical is the first minor of each major from which PostgreSQL can be blue.
var leastForLogical = map[string]string{"11": "11.21", "12": "12.16", "13": "13.12", "14": "14.9", "15": "15.4", "16": "16.1"}

func (d *draft) checkBlueGreenExclusions() {
	db, primary := d.Database, d.Database.Primary()
	exclude := func(resource, what, fix string, objects ...string) {
		d.findings.Add(api.Block(api.BlueGreenUnsupported, resource, "A blue/green deployment does not support "+what+".", fix+"pgrade in place.", objects...))
	}
	if !version.IsPostgres(db.Engine) && !version.IsMySQL(db.Engine) {
		exclude(db.ID, db.Engine, "U")
	}
	if primary.Kind == database.KindCluster && !version.IsAurora(db.Engine) {
		exclude(db.ID, "Multi-AZ DB clusters", "U")
	}
	if primary.Traits.ManagedPassword {
		exclude(primary.ID, "a master password that is managed in Secrets Manager", "Manage the password yourself until after the switchover, or u")
	}
	if len(db.Outsiders) > 0 || db.Kind != database.KindGlobal && primary.Traits.PartOf != nil {
		exclude(db.ID, "replication from or to a database outside it", "End that replication first, or u", db.Outsiders...)
	}
	if len(d.Integrations) > 0 {
		exclude(db.ID, "a switchover with a zero-ETL integration", "Delete the integration and create it again afterwards, or u", d.Integrations...)
	}
	for _, m := range db.Members {
		if m.Role == database.Replica && m.Region != primary.Region {
			exclude(m.ID, "the cross-region replica "+m.ID, "Delete or promote it first, or u", m.ID)
		} else if m.Role == database.Replica && depth(db, m.ARN) > 1 {
			exclude(m.ID, "the cascading replica "+m.ID, "Delete or promote it first, or u", m.ID)
		}
	}
}

func (d *draft) checkBlueGreenPrerequisites() {
	db, primary := d.Database, d.Database.Primary()
	need := func(what, fix string, objects ...string) {
		d.findings.Add(api.Block(api.BlueGreenPrerequisite, primary.ID, fmt.Sprintf("A blue/green deployment of %s needs %s.", db.ID, what), fix, objects...))
	}
	setting := func(name, value string, on bool) {
		_, group, _ := d.value(primary, name)
		switch {
		case !on:
			need(name+" switched on", fmt.Sprintf("Set it to %s in a custom group for %s, and reboot.", value, primary.ID), name)
		case slices.ContainsFunc(primary.Attachments(), func(a database.Attachment) bool { return a.Group == group && !InEffect(primary, a) }):
			need(fmt.Sprintf("%s in effect, and %s is not in sync", name, group.Name), "Reboot the instances, the writer first.", name)
		}
	}
	if primary.Kind == database.KindInstance && primary.Traits.BackupDays == 0 {
		need("automated backups", "Set a backup retention period above 0.")
	}
	if version.IsAurora(db.Engine) && version.IsMySQL(db.Engine) {
		format, _, set := d.value(primary, "binlog_format")
		setting("binlog_format", "ROW", set && !strings.EqualFold(format, "off"))
	}
	if !Logical(db, d.Plan) {
		return
	}
	setting("rds.logical_replication", "1", d.isOn(primary, "rds.logical_replication"))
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
	d.findings.Add(api.Warn(api.BlueMustRest, db.ID,
		"Green follows blue by logical replication. Until the switchover, blue must run no DDL and write no large objects, or the deployment has to be made anew; and every table needs a primary key.",
		"Hold schema migrations meanwhile, and check for tables without a primary key."))
}

// A Gauge is the CloudWatch metric that shows how far green is behind, with the most that counts as caught up.
type Gauge struct {
	On     database.Ref
	Metric string
	Limit  float64
}

// LagGauge picks the gauge for the way in which green follows blue.
func LagGauge(blue database.Database, p Plan, green database.Database) Gauge {
	const seconds, bytes = 30, 64 << 20
	blueWriter, _ := blue.Primary().LogHost()
	greenWriter, _ := green.Primary().LogHost()
	switch {
	case Logical(blue, p):
		return Gauge{blueWriter, "OldestReplicationSlotLag", bytes}
	case version.IsAurora(blue.Engine):
		return Gauge{greenWriter, "AuroraBinlogReplicaLag", seconds}
	default:
		return Gauge{greenWriter, "ReplicaLag", seconds}
	}
}
