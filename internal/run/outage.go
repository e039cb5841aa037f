package run

import (
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// A Clearance says whether an outage may begin.
type Clearance int

// The clearances.
const (
	// Cleared lets it begin.
	Cleared Clearance = iota
	// Busy holds it back while a member is at other work.
	Busy
	// BackToGates sends the hop back to be prepared again: a gate has closed, or the plan must be made anew.
	BackToGates
	// Stopped comes with a blocker.
	Stopped
)

// An Obstacle is a clearance with its reason.
type Obstacle struct {
	Clearance Clearance
	// Resource and What say what is busy.
	Resource, What string
	Findings       api.Findings
}

// ObstacleTo returns what stands in the way of taking some members down at this moment, going by
// the database as just read and by the alarms. A hop once begun is finished, so only its first
// outage is held to the gates. A reboot for the settings names no members, and is not held to the plan.
func (s *State) ObstacleTo(members []database.Member, alarms []api.Alarm, now time.Time) Obstacle {
	j := s.Job()
	if len(members) > 0 {
		if obstacle := j.obstacleIn(members); obstacle.Clearance != Cleared {
			return obstacle
		}
	}
	if j.Begun() {
		return Obstacle{}
	}
	if _, closed := s.WindowClosed(now); closed || s.AwaitsApproval() {
		return Obstacle{Clearance: BackToGates}
	}
	if blockers := append(s.TooLate(), plan.Alarms(alarms, api.Blocker)...); len(blockers) > 0 {
		return Obstacle{Clearance: Stopped, Findings: blockers}
	}
	return Obstacle{}
}

func (j *Job) obstacleIn(members []database.Member) Obstacle {
	blockers := j.Moved()
	if len(blockers) > 0 && !j.Changed() {
		return Obstacle{Clearance: BackToGates}
	} else if len(blockers) == 0 {
		blockers = plan.Readiness(j.Database, j.Plan).Blockers()
	}
	if len(blockers) > 0 {
		return Obstacle{Clearance: Stopped, Findings: blockers}
	}
	db := j.Database
	if j.InFlight() { // a sibling's upgrade shows on the global database; RDS says whether it takes another
		db.Status = database.Available
	}
	if resource, what, busy := db.BusyWith(members); busy {
		return Obstacle{Clearance: Busy, Resource: resource, What: what}
	}
	return Obstacle{}
}

// Moved returns a blocker for what has changed under the plan, other than by the plan: the topology or a version.
func (j *Job) Moved() api.Findings {
	moved := func(resource, summary, part string) api.Findings {
		return api.Findings{api.Block(api.PlanMoved, resource, summary, "Plan again: a new run starts from the database as it is now.", part)}
	}
	if plan.Shape(j.Database) != j.Shape {
		return moved(j.Database.ID, "The members of "+j.Database.ID+", or their roles, have changed since the plan was made.", "topology")
	}
	for _, step := range j.Steps(api.SwitchOver) {
		if m := j.Member(step); step.Status == api.StepPlanned && version.Compare(j.Database.Lowest(), step.To) >= 0 {
			return moved(m.ID, fmt.Sprintf("%s has reached %s in place since the plan was made, and needs no green.", m.ID, m.Version), "route")
		}
	}
	for _, step := range j.Steps(api.UpgradeMember) {
		if m := j.Member(step); step.Status == api.StepPlanned && Strayed(step, m) {
			return moved(m.ID, fmt.Sprintf("%s has gone from %s to %s since the plan was made.", m.ID, step.From, m.Version), "route")
		}
	}
	return nil
}

// Strayed reports whether some other upgrade than the step's has moved its member on.
func Strayed(step *api.Step, m database.Member) bool {
	return m.Version != step.To && version.Compare(m.Version, step.From) > 0
}
