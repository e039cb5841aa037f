package database

import (
	"regexp"
	"strings"
)

// A Deployment is a blue/green deployment as RDS describes it.
type Deployment struct {
	ID, Name, Status, Details string
	// Region is where blue's primary was when it was created.
	Region string
	// Source and Target are the ARNs of blue and green, and Members maps the one's parts to the other's.
	Source, Target string
	Members        map[string]string
	// Upgrade is the status of the task that upgrades green.
	Upgrade string
	// SourceGone is set where old blue has been looked for after the switchover, and is not there.
	SourceGone bool
}

// Switched reports whether green is becoming production, or has become it.
func (d Deployment) Switched() bool {
	return d.Status == "SWITCHOVER_IN_PROGRESS" || d.Status == "SWITCHOVER_COMPLETED"
}

// NamedGreen reports whether a database has the kind of name that RDS gives to green until the switchover.
func NamedGreen(ref Ref) bool { return strings.Contains(ref.ID, "-green-") }

// OldBlueName ends the names that RDS gives to blue in a switchover.
var OldBlueName = regexp.MustCompile(`-old\d+$`)
