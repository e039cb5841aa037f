package inplace

import (
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

const (
	from = "15.5"
	to   = "15.7"
)

var start = time.Date(2026, 3, 22, 2, 0, 0, 0, time.UTC)

// member reads a node as its status, its version and, if it has one, its pending version. Its ARN is its name.
func member(name, described string) database.Member {
	words := append(strings.Fields(described), "")
	return database.Member{Engine: "postgres", Node: database.Node{
		Ref: database.Ref{Kind: database.KindInstance, ID: name, ARN: name}, Status: words[0], Version: words[1], PendingVersion: words[2],
	}}
}

// A part is a member with its step.
type part struct {
	database.Member
	step api.Step
}

func primary(status api.StepStatus, described string) part {
	p := part{member("primary", described), api.Step{Hop: 1, Action: api.UpgradeMember, From: from, To: to, Call: api.ModifyDBInstance, Status: status}}
	if p.Role = database.Primary; status.InFlight() {
		p.step.Begin(status, start)
	}
	return p
}

// replica is upgraded by a call of its own, before its source.
func replica(name, source string, status api.StepStatus, described string) part {
	p := primary(status, described)
	p.ID, p.ARN, p.Role, p.Source, p.step.First = name, name, database.Replica, source, true
	return p
}

// follower is a replica that RDS upgrades along with the primary.
func follower(status api.StepStatus, described string) part {
	p := replica("follower", "primary", status, described)
	p.step.Call, p.step.First = "", false
	return p
}

func (p part) with(change func(*part)) part {
	change(&p)
	return p
}

func began(p *part)      { p.step.Watch.Began = true }
func watched(p *part)    { p.step.Watch.Watched = true }
func expendable(p *part) { p.step.Expendable = true }
func cluster(p *part)    { p.Kind, p.step.Call = database.KindCluster, api.ModifyDBCluster }
func global(p *part)     { p.Kind, p.step.Call = database.KindCluster, api.ModifyGlobalCluster }
func cutOff(p *part)     { p.Replication = "terminated" }

func withInstance(described string) func(*part) {
	return func(p *part) {
		cluster(p)
		p.Instances = append(p.Instances, database.Instance{Node: member(p.ID+"-1", described).Node})
	}
}

// jobOf returns a prepared hop, read at the start. It has changed something if RDS has accepted a call.
func jobOf(parts ...part) *run.Job {
	j := &run.Job{Hop: 1, Status: run.Prepared, ReadAt: start, Plan: plan.Plan{From: from, To: to, Hops: []plan.Hop{{From: from, To: to}}}}
	for _, p := range parts {
		p.step.Member = p.Ref
		j.Database.Members, j.Plan.Steps = append(j.Database.Members, p.Member), append(j.Plan.Steps, p.step)
		if s := p.step.Status; s == api.StepRequested || s == api.StepRunning || s == api.StepDone {
			j.MarkChanged(start)
		}
	}
	return j
}

func statuses(j *run.Job) string {
	var all []string
	for _, step := range j.Plan.Steps {
		all = append(all, string(step.Status))
	}
	return strings.Join(all, " ")
}

func names(steps []*api.Step) string {
	var all []string
	for _, step := range steps {
		all = append(all, step.Member.ID)
	}
	return strings.Join(all, " ")
}
