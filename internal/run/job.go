package run

import (
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// A Job is one database on its way to a version: production, a rehearsal's copy, or green. The
// same handlers upgrade each of them.
type Job struct {
	Database database.Database `json:"database,omitzero"`
	// ReadAt is when every member was last read.
	ReadAt time.Time `json:"readAt,omitzero"`
	// Shape is that of the database when it was planned: its members, their roles and their sources.
	Shape string    `json:"shape,omitempty"`
	Plan  plan.Plan `json:"plan,omitzero"`
	// Hop is the current hop, counted from 1. It is 0 while settings owed from an earlier run are restored.
	Hop    int       `json:"hop,omitempty"`
	Status JobStatus `json:"status,omitempty"`
	// Acted holds when each group was attached and each node rebooted in this hop, so that neither is done twice.
	Acted    map[string]time.Time `json:"acted,omitempty"`
	Findings api.Findings         `json:"findings,omitempty"`

	// ChangedAt is when RDS first accepted a change to a member, or was found at work on the upgrade.
	ChangedAt time.Time `json:"changedAt,omitzero"`
	// The deadline counts from Since, less the time that the job has stood at gates.
	Since  time.Time     `json:"since,omitzero"`
	Paused time.Duration `json:"paused,omitempty"`

	// Waiting says, for people, what the job is waiting for besides an upgrade. Patience is how long it may.
	Waiting      string        `json:"waiting,omitempty"`
	WaitingSince time.Time     `json:"waitingSince,omitzero"`
	Patience     time.Duration `json:"patience,omitempty"`
	// OneAtATime has the secondaries take turns.
	OneAtATime bool `json:"oneAtATime,omitempty"`
}

// A JobStatus is how far the current hop has come.
type JobStatus string

// The statuses of a job.
const (
	// Unprepared is a hop that has yet to get its snapshot and its groups, or to pass its gates.
	Unprepared JobStatus = ""
	// Prepared is a hop whose upgrades may be sent.
	Prepared JobStatus = "prepared"
	// Completed is the last hop, ended with every step done.
	Completed JobStatus = "completed"
)

func newJob(request api.Request, now time.Time) Job {
	return Job{Since: now, Patience: request.Patience(), OneAtATime: request.Secondaries == api.OneAtATime}
}

// Adopt gives the job a database as just read, and the plan that was made for it.
func (j *Job) Adopt(db database.Database, p plan.Plan) {
	j.Database, j.Shape, j.Plan, j.Hop = db, plan.Shape(db), p, 0
	if len(p.Steps) > 0 {
		j.Hop = p.Steps[0].Hop
	}
}

// CurrentHop returns the current hop, which must not be 0.
func (j *Job) CurrentHop() plan.Hop { return j.Plan.Hops[j.Hop-1] }

// Steps returns the current hop's steps of one action, for updating in place.
func (j *Job) Steps(action api.Action) []*api.Step {
	var steps []*api.Step
	for i := range j.Plan.Steps {
		if step := &j.Plan.Steps[i]; step.Hop == j.Hop && step.Action == action {
			steps = append(steps, step)
		}
	}
	return steps
}

// Member returns a step's member as last read. One that has vanished is neither ready nor upgraded.
func (j *Job) Member(step *api.Step) database.Member {
	if m, ok := j.Database.Member(step.Member.ARN); ok {
		return m
	}
	return database.Member{Node: database.Node{Ref: step.Member, Version: step.From, Status: "deleting"}}
}

// Kept returns the members that must stay healthy.
func (j *Job) Kept() []database.Member { return plan.Kept(j.Database, j.Plan) }

// Changed reports whether RDS has accepted a change to any member.
func (j *Job) Changed() bool { return !j.ChangedAt.IsZero() }

// MarkChanged notes the time of the first change, from which the deadline then counts.
func (j *Job) MarkChanged(now time.Time) {
	if !j.Changed() {
		j.ChangedAt = now
		j.restartDeadline(now)
	}
}

// NoteActed records when something was done that must not be done twice.
func (j *Job) NoteActed(what string, now time.Time) {
	if j.Acted == nil {
		j.Acted = map[string]time.Time{}
	}
	j.Acted[what] = now
}

// MarkUndone notes that RDS has undone the only change, so that every member is as it began.
func (j *Job) MarkUndone(now time.Time) {
	j.ChangedAt = time.Time{}
	j.restartDeadline(now)
}

func (j *Job) restartDeadline(now time.Time) { j.Since, j.Paused = now, 0 }

// InFlight reports whether RDS may be at work on any of the hop's upgrades.
func (j *Job) InFlight() bool {
	return slices.ContainsFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool { return step.Status.InFlight() })
}

// Begun reports whether any upgrade or repair of the current hop has been set going.
func (j *Job) Begun() bool {
	return len(j.Acted) > 0 || slices.ContainsFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool { return step.Status != api.StepPlanned })
}

// OnlyVerificationLeft reports whether the last hop's upgrades are all done, and it has no groups to carry or restore.
func (j *Job) OnlyVerificationLeft() bool {
	upgrades := j.Steps(api.UpgradeMember)
	return j.Hop == len(j.Plan.Hops) && len(upgrades) > 0 && len(j.Steps(api.CarryGroups))+len(j.Steps(api.RestoreSettings)) == 0 &&
		!slices.ContainsFunc(upgrades, func(step *api.Step) bool { return step.Status != api.StepDone })
}

// OutageIsNext reports whether the current hop is about to take the database down. It is not while
// a step that reaches the target without an outage, such as building green, has yet to be done.
func (j *Job) OutageIsNext() bool {
	for _, step := range j.Plan.Steps {
		switch {
		case step.Hop != j.Hop:
		case step.Outage && step.Status == api.StepPlanned:
			return true
		case !step.Outage && step.To != "" && step.Status != api.StepDone:
			return false
		}
	}
	return false
}

// GroupsFor returns the groups to send with a member's upgrade. RDS takes new groups only together
// with a major.
func (j *Job) GroupsFor(m database.Member) map[database.GroupKind]string {
	return plan.GroupsFor(m, j.CurrentHop().Groups)
}

// Owed returns the groups that a member must have when the hop ends. A node on a group of the
// user's own, which came with an upgrade that someone else started, keeps it.
func (j *Job) Owed(m database.Member) []database.Attachment {
	wanted := j.Plan.Owed
	if j.Hop > 0 {
		wanted = j.CurrentHop().Groups
	}
	var owed []database.Attachment
	upgraded := j.Hop == 0 || m.At(j.CurrentHop().To)
	for _, has := range m.Attachments() {
		replaceable := plan.Replaceable(has.Group) || upgraded && (j.Plan.Trial || plan.Regenerated(m, has.Group))
		for _, a := range wanted {
			if a.Member == m.ARN && a.Node == has.Node && a.Group.Kind == has.Group.Kind && (has.Group == a.Group || replaceable) {
				owed = append(owed, a)
			}
		}
	}
	return owed
}

// Advance ends the current hop, and returns the next phase.
func (j *Job) Advance() Phase {
	j.StopWaiting()
	j.Acted = nil
	if j.Hop < len(j.Plan.Hops) {
		j.Hop, j.Status = j.Hop+1, Unprepared
		return Preparing
	}
	if j.Status = Completed; slices.ContainsFunc(j.Steps(api.Analyze), func(step *api.Step) bool { return step.Status != api.StepDone }) {
		return Analyzing
	}
	return Ending
}
