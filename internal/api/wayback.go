package api

import (
	"errors"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/datafile"
)

// WayBackOptions is the part of a request about going back to the old version.
type WayBackOptions struct {
	// WayBack is how long old blue follows production after a switchover.
	WayBack *datafile.Duration `json:"wayBack,omitempty"`
	// Revert asks to go back to the version before the last upgrade, and Keep to give up its replication.
	Revert bool `json:"revert,omitempty"`
	Keep   bool `json:"keep,omitempty"`
	// AcceptLostWrites consents to a revert that loses the writes which its plan names.
	AcceptLostWrites bool `json:"acceptLostWrites,omitempty"`
}

// FollowFor is how long old blue is to follow production. It is zero if it is not to.
func (o WayBackOptions) FollowFor() time.Duration { return orDefault(o.WayBack, 0) }

// Upgrades reports whether the request is for an upgrade, and not about the way back from one.
func (o WayBackOptions) Upgrades() bool { return !o.Revert && !o.Keep }

func (r Request) checkWayBack() error {
	problems := []error{checkWait("wayBack", r.WayBack, time.Minute)}
	refuse := func(wrong bool, why string) {
		if wrong {
			problems = append(problems, errors.New(why))
		}
	}
	refuse(r.Revert && r.Keep, "revert and keep contradict each other: leave one out")
	refuse(r.AcceptLostWrites && !r.Revert, `acceptLostWrites has no effect by itself: add "revert": true, or leave it out`)
	if r.Upgrades() {
		refuse(r.WayBack != nil && r.Strategy != BlueGreen, `wayBack needs an old blue to follow production: add "strategy": "blue-green"`)
		refuse(r.WayBack != nil && r.SQL == nil, `wayBack needs a login to set up its replication: add "sql": {"secretArn": "..."}`)
		return errors.Join(problems...)
	}
	for _, field := range []struct {
		name  string
		given bool
	}{
		{"targetVersion", r.TargetVersion != ""}, {"strategy", r.Strategy != ""}, {"rehearse", r.Rehearse != ""}, {"wayBack", r.WayBack != nil},
		{"a parameter or option group", r.ParameterGroup+r.ClusterParameterGroup+r.OptionGroup != ""},
	} {
		refuse(field.given, fmt.Sprintf("%s is for an upgrade, and revert and keep go by the record of the last one: leave it out", field.name))
	}
	return errors.Join(problems...)
}

// SetAsideTag marks the upgraded database that a revert has kept under another name. It holds the ARN that it had.
const SetAsideTag = "stepup:set-aside"

// RestorePrefix begins the names of a revert's restore, until it takes production's.
const RestorePrefix = "stepup-restore-"

// A WayBackKind is the means by which a revert would return to the old version.
type WayBackKind string

// The kinds, from the best to the worst.
const (
	ByReplication WayBackKind = "replication" // old blue follows production, so no write is lost
	ByOldBlue     WayBackKind = "old-blue"    // old blue is as it was at the switchover
	ByRestore     WayBackKind = "restore"     // a backup from before the upgrade
	ByHand        WayBackKind = "manual"      // the commands in the result's restore
	NoWayBack     WayBackKind = "none"
)

// A WayBack is the best way to return from an upgrade.
type WayBack struct {
	Kind WayBackKind `json:"kind"`
	// Summary says it in one line, with the command.
	Summary string `json:"summary"`
	// Until is when the replication ends.
	Until time.Time `json:"until,omitzero"`
	// LosesWritesSince is the moment that a revert would return to, unless it loses nothing.
	LosesWritesSince time.Time `json:"losesWritesSince,omitzero"`
}
