package api

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/datafile"
)

// RehearsalOptions is the part of a request about trying the upgrade on a copy.
type RehearsalOptions struct {
	Rehearse    When               `json:"rehearse,omitempty"`
	KeepCopyFor *datafile.Duration `json:"keepCopyFor,omitempty"`
	// CopySecurityGroups replace the primary's security groups on the copy.
	CopySecurityGroups []string `json:"copySecurityGroups,omitempty"`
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

func (t RehearsalOptions) checked(strategy Strategy) (RehearsalOptions, error) {
	t.Rehearse = When(fold(string(t.Rehearse)))
	problems := []error{checkWait("keepCopyFor", t.KeepCopyFor, 0), checkWait("maxOutage", t.MaxOutage, time.Second)}
	switch {
	case !slices.Contains([]When{"", First, Only}, t.Rehearse):
		problems = append(problems, fmt.Errorf("rehearse cannot be %.80q: write %q or %q", t.Rehearse, First, Only))
	case t.Rehearse == "" && t.KeepCopyFor != nil:
		problems = append(problems, errors.New(`keepCopyFor has no copy to keep: add "rehearse": "first" or "only"`))
	case t.Rehearse == "" && len(t.CopySecurityGroups) > 0:
		problems = append(problems, errors.New(`copySecurityGroups has no copy to apply to: add "rehearse": "first" or "only"`))
	case t.Rehearse == "" && t.MaxOutage != nil && strategy != BlueGreen:
		problems = append(problems, errors.New(`maxOutage has nothing to go by, since RDS cannot say how long it will take: add "rehearse": "first"`))
	case strategy == BlueGreen && orDefault(t.MaxOutage, time.Hour) < minSwitchover:
		problems = append(problems, errors.New("maxOutage cannot be under 30s, the shortest timeout that RDS gives a switchover: raise it"))
	}
	for _, id := range t.CopySecurityGroups {
		if !securityGroupID.MatchString(id) {
			problems = append(problems, fmt.Errorf("copySecurityGroups cannot have %.80q: give a security group's ID, such as sg-0123456789abcdef0", id))
		}
	}
	return t, errors.Join(problems...)
}

var securityGroupID = regexp.MustCompile(`^sg-[0-9a-z-]{1,60}$`)

const minSwitchover = 30 * time.Second

// SwitchoverTimeout is how long RDS may take over a switchover before it undoes it.
func (t RehearsalOptions) SwitchoverTimeout() time.Duration {
	return min(orDefault(t.MaxOutage, 5*time.Minute), time.Hour)
}

// KeepCopy is how long the copy outlives its rehearsal.
func (t RehearsalOptions) KeepCopy() time.Duration { return orDefault(t.KeepCopyFor, 0) }

// A Rehearsal is the trial of an upgrade on a copy.
type Rehearsal struct {
	Copy   database.Ref `json:"copy"`
	Passed bool         `json:"passed"`
	// Endpoint is the host and port of the copy, on which an application can be tried while it is kept.
	Endpoint string `json:"endpoint,omitempty"`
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

// Outage is how long the primary was, or would be, down, as polling sees it.
type Outage struct {
	// Seconds is what this run's upgrade or switchover took.
	Seconds int `json:"seconds,omitempty"`
	// InPlaceSeconds is what the upgrade took on the copy or on green.
	InPlaceSeconds int `json:"inPlaceSeconds,omitempty"`
}
