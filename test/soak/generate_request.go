package soak

import (
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// The gates that requests name. The window is daily, in UTC.
const (
	alarmName                 = "errors"
	window                    = "10:00-13:00 UTC"
	windowOpens, windowCloses = 10, 13
)

// route chooses the target and its spelling.
func (d *draft) route() {
	ladder, r := d.engine.ladder, &d.Request
	d.to, d.Want = d.from, api.Upgraded
	switch roll := d.IntN(100); {
	case roll < 3:
		d.trait("route: already there")
		r.TargetVersion, d.Want = oneOf(d, ladder[d.from], d.engine.major(d.from)), api.Unchanged
	case roll < 7:
		d.trait("route: a minor at or below the live one")
		r.TargetVersion, d.Want = ladder[0], api.Unchanged
	case roll < 9:
		d.trait("route: a lower major, or no such version")
		r.TargetVersion, d.Want = oneOf(d, "4.1.2", "99.9"), api.Refused
	case roll < 11:
		d.trait("route: a major without consent")
		r.TargetVersion, d.Want = ladder[4], api.Refused
	case roll < 63:
		d.trait("route: minor")
		d.to = d.from + 1
		if r.TargetVersion = ladder[d.to]; d.to == 2 && d.sometimes(25, "route: latest-minor") {
			r.TargetVersion = "latest-minor"
		}
	default:
		d.to = min(oneOf(d, 3, 3, 4, 4, 4, 5), len(ladder)-1)
		if r.TargetVersion, r.AllowMajor = ladder[d.to], true; d.from == 0 || d.to == 5 {
			d.trait("route: several hops")
		} else {
			d.trait("route: major")
		}
	}
	if d.Want != api.Refused {
		d.Goal = ladder[d.to]
	}
	if d.to == 4 && d.sometimes(30, "route: a bare major") {
		r.TargetVersion = d.engine.major(d.to)
	}
	if d.Want == api.Upgraded && d.sometimes(20, "route: from a deprecated version") {
		d.Scenario.Catalogue.Versions[d.from].Status = simulator.Deprecated
	}
}

func (d *draft) options() {
	r := &d.Request
	if d.sometimes(5, "request: dry run") {
		if r.DryRun = true; d.Want == api.Upgraded {
			d.Want = api.Planned
		}
	}
	if d.sometimes(35, "request: no snapshot") {
		r.Snapshot = new(false)
	}
	if d.sometimes(10, "request: upper case") {
		r.Database = strings.ToUpper(r.Database)
	}
	if len(d.members()) > 2 && d.sometimes(30, "request: one at a time") {
		r.Secondaries = api.OneAtATime
	}
	if d.global() && d.engine.name == auroraPostgres.name && d.sometimes(20, "request: managed") {
		r.Strategy = api.Managed
	}
	if d.engine.name == postgres.name && d.major() && slices.Contains(d.members(), "far") {
		d.trait("request: abandons a replica")
		r.AbandonReplicas = []string{"far"}
	}
}

func (d *draft) gates() {
	r := &d.Request
	if d.sometimes(10, "gate: approval") {
		r.Approval, r.ApprovalTimeout = true, new(datafile.Duration(time.Hour))
		d.Answer = oneOf(d, Approve, Approve, Approve, Reject, Ignore)
	}
	if d.sometimes(6, "gate: window") {
		r.Window = window
		// Just before it opens, inside it, and as it closes.
		d.Scenario.Date = epoch.Add(oneOf(d, 55*time.Minute, 2*time.Hour, 4*time.Hour-30*time.Second))
	}
	if d.sometimes(10, "gate: alarm") {
		r.Alarms, d.Scenario.Alarms = []string{alarmName}, []simulator.Alarm{{Name: alarmName}}
		if d.global() { // a bare name would move with a failover
			r.Alarms[0] = "arn:aws:cloudwatch:" + regions[0] + ":" + simulator.Account + ":alarm:" + alarmName
		}
		if d.chance(60) {
			raised := d.moment()
			raised.Alarm = alarmName
			cleared := raised
			cleared.State, cleared.After = "OK", raised.After+d.seconds(60, 1800)
			d.Scenario.Happenings = append(d.Scenario.Happenings, raised, cleared)
		}
	}
}

// obstacles notes what RDS may refuse for good in the case as drawn.
func (d *draft) obstacles() {
	b := d.Scenario.Behaviour
	hasMinor := !d.major() || d.from == 0
	switch {
	case d.Want != api.Upgraded && d.Want != api.Planned:
	case d.global() && d.engine.name == auroraMySQL.name && d.major() && hasMinor && d.Request.Strategy == api.BlueGreen && b.EventsOnByDefault:
		d.Want = api.Refused // green's own global major would start its events
	case b.PendingSurvivesFailure && len(d.Scenario.Faults.Upgrades) > 0 &&
		slices.ContainsFunc(d.Scenario.Happenings, func(h simulator.Happening) bool { return h.AutoMinor != "" }):
		d.Obstacle = "someone else's failed minor may stay pending"
	case d.global() && d.clusters[1].Headless && (!b.HeadlessAccepted || d.engine.name == auroraMySQL.name && hasMinor):
		d.Obstacle = "a secondary has no instance"
	case d.global() && d.engine.name == auroraMySQL.name && b.MySQLGlobalMinors == "none" && hasMinor:
		d.Obstacle = "the global database takes no minor"
	case d.engine.name == postgres.name && d.major() && slices.Contains(d.members(), "leaf"):
		d.Obstacle = "a PostgreSQL major takes no replica of a replica"
	case len(d.Request.AbandonReplicas) > 0 && b.CrossRegionReplicas == "refused":
		d.Obstacle = "a replica in another region blocks the major"
	}
}
