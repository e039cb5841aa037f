package bluegreen

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/isolation"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// pauseJobs plans the groups that keep green from running pg_cron jobs and events.
func pauseJobs(d *plan.Draft) {
	db := d.Database
	if !version.IsMySQL(db.Engine) && !logical(db, d.Plan) { // a physical standby starts no job
		return
	}
	var held []plan.Held
	for _, m := range db.Members {
		held = append(held, d.HeldBy(m)...)
	}
	if db.Engine == "postgres" { // it is a physical standby until its major
		held = slices.DeleteFunc(held, func(h plan.Held) bool { return h.Hop == 0 })
	}
	// The target is in the name, so that a later upgrade never takes production's group for its green's.
	all, unstoppable := isolation.Substitutes(d, held, isolation.Jobs, "green-"+plan.Digest(6, d.To))
	if d.UseSubstitutes(all); resetStartsJobs(d) {
		d.Findings.Add(api.Block(api.BlueGreenPrerequisite, db.ID,
			"Green must run no scheduled job, but its global major upgrade would reset its parameter groups to the defaults, which run events.",
			"Upgrade in place. Or set event_scheduler to OFF on blue and take any minor upgrade of the route first, so that RDS makes the major upgrade as it creates green.", "events"))
	}
	if len(unstoppable) > 0 {
		d.Findings.Add(api.Block(api.BlueGreenPrerequisite, db.ID,
			"Green must run no scheduled job, and no parameter can stop this on it: "+strings.Join(unstoppable, "; ")+".",
			"Switch that off on blue first, or upgrade in place.", unstoppable...))
	}
	for i, sub := range d.Substitutes {
		d.Substitutes[i].Temporary = true
		name := sub.Overrides[0].Name
		finding := api.Note(api.GreenJobsPaused, db.ID,
			fmt.Sprintf("Green gets a copy of its parameter group in which %s stops scheduled jobs. stepup sets it back after the switchover, and %s keeps that copy.", name, db.ID),
			"Put the group that the result names into your infrastructure code.", name)
		if sub.NeedsReboot() {
			finding.Severity = api.Warning
			finding.Summary += " That takes a reboot just after the switchover, which is a second short outage."
		}
		d.Findings.Add(finding)
	}
	if replicas := replicasWithJobs(d); len(replicas) > 0 {
		d.Findings.Add(api.Warn(api.GreenJobsPaused, db.ID,
			"RDS takes no parameter group for green's read replicas, so they may run events until stepup has moved them to green's group.",
			"To rule that out, set event_scheduler to OFF in the parameter groups of blue's replicas first.", replicas...))
	}
}

// replicasWithJobs names the read replicas of a MySQL or MariaDB instance whose groups run events.
func replicasWithJobs(d *plan.Draft) (ids []string) {
	db := d.Database
	if !version.IsMySQL(db.Engine) || version.IsAurora(db.Engine) {
		return nil
	}
	for _, m := range db.Members {
		if m.ARN != db.Primary().ARN && runsJobs(m.Attachments(), d.Plan) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// resetStartsJobs reports whether green takes a global major of its own, to a family whose default group runs jobs.
func resetStartsJobs(d *plan.Draft) bool {
	_, taken := greenHop(d.Database, d.Plan)
	for i, hop := range d.Hops {
		rules := d.Rules[plan.Family{Kind: database.ClusterParameters, Region: d.Database.Region, Name: hop.Family}]
		overrides, _ := isolation.Jobs(isolation.Group{Engine: d.Database.Engine, Version: hop.To, Rules: rules})
		if d.Database.Kind == database.KindGlobal && hop.Major && (i > 0 || !taken) && len(overrides) > 0 {
			return true
		}
	}
	return false
}

// runsJobs reports whether any of blue's groups runs scheduled jobs, so that green needs a substitute for it.
func runsJobs(groups []database.Attachment, p plan.Plan) bool {
	return slices.ContainsFunc(groups, func(a database.Attachment) bool {
		_, needed := p.Substitutes.For(a.Group)
		return needed
	})
}

// resumeJobs has the new production run its scheduled jobs, and reports whether it does.
func (w deployer) resumeJobs(ctx context.Context) (bool, error) {
	const resumed = "resume jobs"
	j := w.blue
	groups, behind, static := pausedOn(j.Database, j.Plan.Substitutes)
	if len(groups) > 0 && j.Acted[resumed].IsZero() {
		for _, group := range groups {
			if err := w.ResumeJobs(ctx, group); err != nil {
				return false, err
			}
		}
		j.NoteActed(resumed, w.Now())
	}
	if static && w.Now().Sub(j.Acted[resumed]) < run.StatusLag || len(behind) > 0 && behind[0].ParameterStatus == "applying" {
		j.Waiting = "RDS is applying the parameters that start pg_cron"
		return false, nil
	} else if len(behind) > 0 {
		return false, w.reboot(ctx, behind[0])
	}
	for _, group := range groups {
		w.MarkResumed(ctx, group)
	}
	return true, nil
}

// pausedOn returns the substitutes that a database has, whether any takes a reboot, and the
// instances on which those are not in effect, writers first.
func pausedOn(db database.Database, all plan.Substitutes) (groups []database.Group, behind []database.Node, static bool) {
	for _, m := range db.Members {
		writer, _ := m.LogHost()
		for _, a := range m.Attachments() {
			i := slices.IndexFunc(all, func(sub plan.Substitute) bool { return sub.Group() == a.Group })
			if i >= 0 && !slices.Contains(groups, a.Group) {
				groups = append(groups, a.Group)
			}
			if i < 0 || !all[i].NeedsReboot() {
				continue
			}
			static = true
			for _, n := range plan.OutOfSync(m, a) {
				if behind = append(behind, n); n.Ref == writer {
					behind = slices.Insert(behind[:len(behind)-1], 0, n)
				}
			}
		}
	}
	return groups, behind, static
}

// reboot restarts an instance once, and gives up if its group is not in effect after that.
func (w deployer) reboot(ctx context.Context, n database.Node) error {
	j, key := w.blue, "reboot "+n.ARN
	j.Waiting = "rebooting " + n.ID + " to start pg_cron"
	if at, done := j.Acted[key]; done {
		if w.Now().Sub(at) >= run.StartLag {
			j.Findings.Add(api.Block(api.SettingsOwed, n.ID, fmt.Sprintf("The switchover is done, and pg_cron is not running: the parameter group of %s is %s after a reboot.", n.ID, n.ParameterStatus),
				"Read its events, and run the same request again."))
		}
		return nil
	}
	var refusal error
	if _, err := w.BeginOutage(ctx, w.state, nil, func() {
		if refusal = w.RDS.Reboot(ctx, n.Ref); refusal == nil {
			j.NoteActed(key, w.Now())
		}
	}); err != nil {
		return err
	}
	return refusal
}
