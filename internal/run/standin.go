package run

import (
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// Aside is the real run, set aside while a stand-in (a copy, or green) goes through the same states.
type Aside struct {
	Request  api.Request       `json:"request"`
	Database database.Database `json:"database"`
	Began    string            `json:"began"`
	Plan     plan.Plan         `json:"plan"`
	Hop      int               `json:"hop"`
	Findings api.Findings      `json:"findings,omitempty"`
}

// Real returns the database that the request names, even while a stand-in is in hand.
func (s *State) Real() database.Database {
	if s.Aside != nil {
		return s.Aside.Database
	}
	return s.Database
}

// MayReplan reports whether nothing has been built on the plan yet, so that a new one can replace it.
func (s *State) MayReplan() bool {
	return !s.Changed() && s.Hop <= 1 && s.Aside == nil && s.Green == nil
}

// Green is a run's blue/green deployment.
type Green struct {
	Deployment string `json:"deployment,omitempty"`
	// Finished is set once green is on the target version with its groups in effect.
	Finished bool `json:"finished,omitempty"`
	// Steady counts the readings in a row in which green was idle and caught up.
	Steady int `json:"steady,omitempty"`
	// AtGates is set while green is ready, and the switchover is being held to the gates.
	AtGates     bool `json:"atGates,omitempty"`
	Switchovers int  `json:"switchovers,omitempty"`
	// RefusedSince is when RDS began to turn the switchover away.
	RefusedSince time.Time `json:"refusedSince,omitzero"`
	// UpgradingFrom and UpgradingUntil bound green's upgrade inside the deployment's creation.
	UpgradingFrom  time.Time `json:"upgradingFrom,omitzero"`
	UpgradingUntil time.Time `json:"upgradingUntil,omitzero"`
	// Hops are those that green took afterwards.
	Hops []api.Timing `json:"hops,omitempty"`
	// AbandonedAt is when the run began to remove green.
	AbandonedAt time.Time `json:"abandonedAt,omitzero"`
	// Unremovable is RDS's answer to that, if it came to nothing.
	Unremovable string `json:"unremovable,omitempty"`
}
