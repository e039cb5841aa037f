package upgrade

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/datafile"
)

// Trial is the part of a request about trying the upgrade on a copy.
type Trial struct {
	Rehearse    When               `json:"rehearse,omitempty"`
	KeepCopyFor *datafile.Duration `json:"keepCopyFor,omitempty"`
	// MaxOutage refuses an upgrade whose rehearsal was down for longer, and times a switchover out.
	MaxOutage *datafile.Duration `json:"maxOutage,omitempty"`
}

// When says what follows a rehearsal.
type When string

// The times to rehearse.
const (
	First When = "first"
	Only  When = "only"
)

func (t Trial) checked(strategy Strategy) (Trial, error) {
	t.Rehearse = When(fold(string(t.Rehearse)))
	problems := []error{checkWait("keepCopyFor", t.KeepCopyFor, 0), checkWait("maxOutage", t.MaxOutage, time.Second)}
	switch {
	case !slices.Contains([]When{"", First, Only}, t.Rehearse):
		problems = append(problems, fmt.Errorf("rehearse cannot be %.80q: write %q or %q", t.Rehearse, First, Only))
	case t.Rehearse == "" && t.KeepCopyFor != nil:
		problems = append(problems, errors.New(`keepCopyFor has no copy to keep: add "rehearse": "first" or "only"`))
	case t.Rehearse == "" && t.MaxOutage != nil && strategy != BlueGreen:
		problems = append(problems, errors.New(`maxOutage has nothing to go by, since RDS cannot say how long it will take: add "rehearse": "first"`))
	case strategy == BlueGreen && orDefault(t.MaxOutage, time.Hour) < minSwitchover:
		problems = append(problems, errors.New("maxOutage cannot be under 30s, the shortest timeout that RDS gives a switchover: raise it"))
	}
	return t, errors.Join(problems...)
}

const minSwitchover = 30 * time.Second

// SwitchoverTimeout is how long RDS may take over a switchover before it undoes it.
func (t Trial) SwitchoverTimeout() time.Duration {
	return min(orDefault(t.MaxOutage, 5*time.Minute), time.Hour)
}

// KeepCopy is how long the copy outlives its rehearsal.
func (t Trial) KeepCopy() time.Duration { return orDefault(t.KeepCopyFor, 0) }

// Aside is the real run, set aside while a stand-in (a copy, or green) goes through the same states.
type Aside struct {
	Request  Request  `json:"request"`
	Database Database `json:"database"`
	Began    string   `json:"began"`
	Plan     Plan     `json:"plan"`
	Hop      int      `json:"hop"`
	Findings Findings `json:"findings,omitempty"`
}

// Real returns the database that the request names, even while a stand-in is in hand.
func (s *State) Real() Database {
	if s.Aside != nil {
		return s.Aside.Database
	}
	return s.Database
}

// MayReplan reports whether nothing has been built on the plan yet, so that a new one can replace it.
func (s *State) MayReplan() bool {
	return !s.Changed() && s.Hop <= 1 && s.Aside == nil && s.Green == nil
}

// A Rehearsal is the trial of an upgrade on a copy.
type Rehearsal struct {
	Copy   Ref  `json:"copy"`
	Passed bool `json:"passed"`
	// Hops are as measured on the copy, and so estimates for the real database.
	Hops      []Timing  `json:"hops,omitempty"`
	StartedAt time.Time `json:"startedAt"`
	// EndedAt is set once there is nothing left to do but remove the copy.
	EndedAt   time.Time `json:"endedAt,omitzero"`
	KeptUntil time.Time `json:"keptUntil,omitzero"`
	// Findings are kept here through the planning that follows, and join the others in the result.
	Findings Findings `json:"findings,omitempty"`
}

// Timing is how long a hop took, and for how much of that RDS showed it as upgrading.
type Timing struct {
	From          string `json:"from"`
	To            string `json:"to"`
	Seconds       int    `json:"seconds"`
	OutageSeconds int    `json:"outageSeconds"`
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
	Hops []Timing `json:"hops,omitempty"`
	// AbandonedAt is when the run began to remove green.
	AbandonedAt time.Time `json:"abandonedAt,omitzero"`
	// Unremovable is RDS's answer to that, if it came to nothing.
	Unremovable string `json:"unremovable,omitempty"`
}

// Outage is how long the primary was, or would be, down, as polling sees it.
type Outage struct {
	// Seconds is what this run's upgrade or switchover took.
	Seconds int `json:"seconds,omitempty"`
	// InPlaceSeconds is what the upgrade took on the copy or on green.
	InPlaceSeconds int `json:"inPlaceSeconds,omitempty"`
}
