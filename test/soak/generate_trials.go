package soak

import (
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// trials has some upgrades rehearsed, and some done by blue/green.
func (d *draft) trials() {
	if d.Want != api.Upgraded {
		return
	}
	t := &d.Scenario.Timing
	t.Create, t.Restore, t.Delete, t.Settle = d.seconds(4, 20), d.seconds(8, 20, 600), d.seconds(4, 180), d.seconds(4, 20, 540)
	if d.sometimes(15, "rds: restored storage initializes") {
		t.Initialize = d.seconds(60, 900)
	}
	if d.canBeBlue() && d.sometimes(20, "request: blue/green") {
		d.blueGreen()
	}
	if d.sometimes(10, "request: rehearsal") {
		d.rehearsal()
	}
	if d.Request.Rehearse != "" || d.Request.Strategy == api.BlueGreen {
		d.work()
	}
}

// work gives production things to do by itself, which its copy and its green must not do.
func (d *draft) work() {
	s := &d.Scenario
	s.Work = []simulator.Work{simulator.Subscription, simulator.CronJob, simulator.ScheduledEvent}
	name, value := "event_scheduler", "ON"
	if strings.Contains(d.engine.name, "postgres") {
		name, value = "shared_preload_libraries", "pg_stat_statements,pg_cron"
	}
	// The plan refuses events on a green whose global major would start them again.
	if d.engine.name == auroraMySQL.name && d.global() && d.major() && d.Request.Strategy == api.BlueGreen && s.Behaviour.EventsOnByDefault {
		return
	}
	if d.engine.parameter == "" {
		s.Work, s.ClosedSecurityGroups = []simulator.Work{simulator.AgentJob}, []string{"sg-0c105ed"}
		d.Request.CopySecurityGroups = s.ClosedSecurityGroups
	} else if groups := slices.Concat(s.ClusterParameterGroups, s.ParameterGroups); len(groups) > 0 && d.sometimes(60, "settings: scheduled jobs") {
		groups[0].Parameters[name] = value
	}
}

func (d *draft) rehearsal() {
	r := &d.Request
	if r.Rehearse = api.First; len(r.AbandonReplicas) == 0 && d.sometimes(25, "request: rehearsal only") {
		r.Rehearse, d.Want = api.Only, api.Planned
	}
	if d.sometimes(20, "request: keeps its copy") {
		r.KeepCopyFor = new(datafile.Duration(time.Hour))
	}
	if len(d.instances) == 1 && r.Strategy == "" && !d.Scenario.Behaviour.SnapshotsFail && d.sometimes(30, "topology: no backups") {
		d.instances[0].BackupRetention = new(0)
	}
}

// canBeBlue leaves out what RDS excludes.
func (d *draft) canBeBlue() bool {
	aurora := strings.HasPrefix(d.engine.name, "aurora")
	return d.engine.parameter != "" && (aurora || len(d.clusters) == 0) &&
		!slices.ContainsFunc(d.members(), func(id string) bool { return id == "far" || id == "leaf" || id == "copy" }) &&
		!slices.ContainsFunc(d.clusters, func(c *simulator.Cluster) bool { return c.Headless }) &&
		(d.engine.name != postgres.name || !d.major() || d.from > 0)
}

func (d *draft) blueGreen() {
	s := &d.Scenario
	d.Request.Strategy = api.BlueGreen
	s.Timing.CatchUp = d.seconds(0, 0, 60, 900)
	if d.sometimes(25, "fault: a switchover times out") {
		s.Faults.SwitchoverTimeouts = oneOf(d, 1, 1, 3)
	}
	s.Behaviour.SourceIdle = d.sometimes(25, "rds: blue is idle")
	protected := d.chance(40)
	for _, c := range d.clusters {
		c.ParameterGroup, c.DeletionProtection = "own-cluster", protected
	}
	for _, i := range d.instances {
		i.DeletionProtection = protected
	}
	switch d.engine.name {
	case auroraMySQL.name:
		set(&s.ClusterParameterGroups, "own-cluster", "binlog_format", "ROW")
	case auroraPostgres.name:
		set(&s.ClusterParameterGroups, "own-cluster", "rds.logical_replication", "1")
	case postgres.name:
		d.instances[0].ParameterGroup = "own"
		set(&s.ParameterGroups, "own", "rds.logical_replication", "1")
	}
}

// set adds a parameter to the first group, which it makes if there is none.
func set(groups *[]simulator.Group, name, parameter, value string) {
	if len(*groups) == 0 {
		*groups = []simulator.Group{{Name: name, Parameters: map[string]string{}}}
	}
	(*groups)[0].Parameters[parameter] = value
}
