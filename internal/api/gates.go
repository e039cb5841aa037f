package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/window"
)

// Gates are the conditions of a request that apply before each hop.
type Gates struct {
	// Window is OwnWindow, or a window with its time zone.
	Window          string             `json:"window,omitempty"`
	Approval        bool               `json:"approval,omitempty"`
	ApprovalTimeout *datafile.Duration `json:"approvalTimeout,omitempty"`
	// Alarms are CloudWatch alarms: names in the primary's region, or ARNs.
	Alarms []string `json:"alarms,omitempty"`
}

// OwnWindow stands for the database's own maintenance window.
const OwnWindow = "maintenance"

// longestWait bounds every wait that a request can ask for, so that a run stays inside its history.
const longestWait = 14 * 24 * time.Hour

const maxAlarms = 100

func (g Gates) checked() (Gates, error) {
	var problems []error
	if g.Window = strings.TrimSpace(g.Window); fold(g.Window) == OwnWindow {
		g.Window = OwnWindow
	} else if _, err := window.Parse(g.Window); g.Window != "" && err != nil {
		problems = append(problems, err)
	}
	g.Alarms = slices.Clone(g.Alarms)
	for i := range g.Alarms {
		g.Alarms[i] = strings.TrimSpace(g.Alarms[i])
	}
	if len(g.Alarms) > maxAlarms || slices.ContainsFunc(g.Alarms, func(name string) bool { return name == "" || len(name) > 400 }) {
		problems = append(problems, fmt.Errorf("alarms must list at most %d names or ARNs of CloudWatch alarms, none of them empty", maxAlarms))
	}
	if g.ApprovalTimeout != nil && !g.Approval {
		problems = append(problems, errors.New(`approvalTimeout has no effect by itself: add "approval": true`))
	}
	return g, errors.Join(append(problems, checkWait("approvalTimeout", g.ApprovalTimeout, time.Second))...)
}

func checkWait(field string, d *datafile.Duration, least time.Duration) error {
	if d != nil && (time.Duration(*d) < least || time.Duration(*d) > longestWait) {
		return fmt.Errorf("%s cannot be %s: give between %s and %s", field, d, datafile.Duration(least), datafile.Duration(longestWait))
	}
	return nil
}

func orDefault(d *datafile.Duration, fallback time.Duration) time.Duration {
	if d == nil {
		return fallback
	}
	return time.Duration(*d)
}

// ApprovalWait is how long a request for approval stays open.
func (g Gates) ApprovalWait() time.Duration { return orDefault(g.ApprovalTimeout, 24*time.Hour) }

// A Policy is what a stack demands of every request.
type Policy struct {
	// RequireTag limits the stack to databases that bear ManagedTag.
	RequireTag      bool `json:"requireTag,omitempty"`
	RequireWindow   bool `json:"requireWindow,omitempty"`
	RequireApproval bool `json:"requireApproval,omitempty"`
	RequireAlarms   bool `json:"requireAlarms,omitempty"`
	// Off lists the settings of the stack's optional features that are switched off.
	Off []string `json:"off,omitempty"`
}

// The settings of the stack's optional features.
const (
	FeatureRehearsal = "rehearsal"
	FeatureBlueGreen = "blueGreen"
	FeatureSQL       = "sql"
)

// CopyPrefix begins the name of every rehearsal's copy. The stack may modify and delete by it.
const CopyPrefix = "stepup-copy-"

// CopyTag holds the ARN of the database that a copy was made from.
const CopyTag = "stepup:copy-of"

// GreenTag is the tag that, set to "true", marks a blue/green deployment as stepup's to switch over or delete.
const GreenTag = "stepup:green"

// ManagedTag is the tag that, set to "true", lets the deployed stack modify a database.
const ManagedTag = "stepup:managed"

// Check returns a blocker for each gate that the policy requires and the request lacks, and
// for each feature that the request uses and the stack has off.
func (p Policy) Check(r Request) Findings {
	var findings Findings
	for _, gate := range []struct {
		missing       bool
		name, example string
	}{
		{p.RequireWindow && r.Window == "", "window", `"window": "maintenance"`},
		{p.RequireApproval && !r.Approval, "approval", `"approval": true`},
		{p.RequireAlarms && len(r.Alarms) == 0, "alarms", `"alarms": ["NAME"]`},
	} {
		if gate.missing {
			findings.Add(Block(GateRequired, "request", "This stack requires "+gate.name+" of every request.", "Add "+gate.example+" to the request.", gate.name))
		}
	}
	uses := map[string]bool{FeatureRehearsal: r.Rehearse != "", FeatureBlueGreen: r.Strategy == BlueGreen || r.Keep, FeatureSQL: r.SQL != nil}
	for _, feature := range p.Off {
		if uses[feature] {
			findings.Add(p.Needs(feature)...)
		}
	}
	return findings
}

// Needs returns a blocker if a feature is off. Which one a revert needs shows only in the record of the upgrade.
func (p Policy) Needs(feature string) Findings {
	if !slices.Contains(p.Off, feature) {
		return nil
	}
	return Findings{Block(FeatureOff, "request", "The request needs "+feature+", which is off in this stack, so its roles lack the permissions.",
		"Switch on features."+feature+" in the stack's configuration, and deploy again.", feature)}
}

// A Decision is a person's answer to a request for approval.
type Decision struct {
	Approved bool   `json:"approved"`
	PlanID   string `json:"planId"`
	// By is who decided, as their command line reported it. CloudTrail has the proof.
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// An Alarm is the state of a CloudWatch alarm: OK, ALARM, INSUFFICIENT_DATA or AlarmMissing.
type Alarm struct {
	Name  string `json:"name"`
	State string `json:"state"`
	// Region is where the alarm was looked for. It is never stored.
	Region string `json:"-"`
	// AfterHop is the hop after which the alarm was read.
	AfterHop int `json:"afterHop,omitempty"`
}

// AlarmMissing is the state of an alarm that does not exist.
const AlarmMissing = "MISSING"
