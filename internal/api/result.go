package api

import (
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
)

// An Outcome is how a run ended.
type Outcome string

// The outcomes. The first that fits a run is its outcome.
const (
	Unchanged  Outcome = "unchanged"
	Planned    Outcome = "planned"
	Upgraded   Outcome = "upgraded"
	Reverted   Outcome = "reverted"
	Unfinished Outcome = "unfinished"
	Cancelled  Outcome = "cancelled"
	Failed     Outcome = "failed"
	Refused    Outcome = "refused"
)

// Succeeded reports whether the outcome ends an execution as SUCCEEDED.
func (o Outcome) Succeeded() bool {
	return o == Unchanged || o == Planned || o == Upgraded || o == Reverted
}

// A Result reports how one run ended.
type Result struct {
	SchemaVersion int     `json:"schemaVersion"`
	Outcome       Outcome `json:"outcome"`
	Summary       string  `json:"summary"`
	// Findings come early: in the console, a failed execution shows the start of its cause.
	Findings Findings `json:"findings"`

	Database    string        `json:"database"`
	ARN         string        `json:"arn,omitempty"`
	Kind        database.Kind `json:"kind,omitempty"`
	Region      string        `json:"region,omitempty"`
	Engine      string        `json:"engine,omitempty"`
	FromVersion string        `json:"fromVersion,omitempty"`
	// TargetVersion is the exact version aimed at, or the request's if it could not be resolved.
	TargetVersion string `json:"targetVersion,omitempty"`
	// Version is the lowest version among the members as last read.
	Version string   `json:"version,omitempty"`
	Route   []string `json:"route"`
	PlanID  string   `json:"planId,omitempty"`

	Members  []database.Member `json:"members"`
	Steps    []Step            `json:"steps"`
	Created  []Created         `json:"created"`
	Restore  *Restore          `json:"restore,omitempty"`
	WayBack  *WayBack          `json:"wayBack,omitempty"`
	HandBack *HandBack         `json:"handBack,omitempty"`

	Outage    Outage     `json:"outage,omitzero"`
	Rehearsal *Rehearsal `json:"rehearsal,omitempty"`
	Approval  *Decision  `json:"approval,omitempty"`
	Alarms    []Alarm    `json:"alarms,omitempty"`

	Execution  string    `json:"execution,omitempty"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	// Abridged is set when detail was left out to fit a limit of Step Functions.
	Abridged bool `json:"abridged,omitempty"`
}

// A Brief is a result without its details, for lists and events.
type Brief struct {
	SchemaVersion int       `json:"schemaVersion"`
	Execution     string    `json:"execution"`
	Outcome       Outcome   `json:"outcome"`
	Summary       string    `json:"summary"`
	Database      string    `json:"database"`
	ARN           string    `json:"arn,omitempty"`
	Engine        string    `json:"engine,omitempty"`
	FromVersion   string    `json:"fromVersion,omitempty"`
	TargetVersion string    `json:"targetVersion,omitempty"`
	Version       string    `json:"version,omitempty"`
	PlanID        string    `json:"planId,omitempty"`
	Blockers      []Code    `json:"blockers"`
	StartedAt     time.Time `json:"startedAt,omitzero"`
	FinishedAt    time.Time `json:"finishedAt,omitzero"`
}

// Brief returns the result without its details.
func (r Result) Brief() Brief {
	blockers := []Code{}
	for _, f := range r.Findings.Blockers() {
		if !slices.Contains(blockers, f.Code) {
			blockers = append(blockers, f.Code)
		}
	}
	return Brief{
		r.SchemaVersion, r.Execution, r.Outcome, clip(r.Summary, 2000), r.Database, r.ARN, r.Engine,
		r.FromVersion, r.TargetVersion, r.Version, r.PlanID, blockers, r.StartedAt, r.FinishedAt,
	}
}

// Created is something that stepup made and left in place.
type Created struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Region string `json:"region"`
	// Remove is the command that deletes it. It is empty for a group that the database uses or still needs.
	Remove string `json:"remove"`
}

// Restore is the way back to the snapshot.
type Restore struct {
	Snapshot string   `json:"snapshot"`
	Commands []string `json:"commands"`
	Loses    string   `json:"loses"`
}

// HandBack is the follow-up work for the database's owner, such as updating Terraform.
type HandBack struct {
	// Terraform and CloudFormation hold the values to update there, so that the next apply does not try to downgrade.
	Terraform      []Declaration `json:"terraform"`
	CloudFormation []Declaration `json:"cloudFormation"`
	ToDo           []string      `json:"toDo"`
}

// A Declaration is one resource's values in an infrastructure tool's own names.
type Declaration struct {
	Type     string            `json:"type"`
	Resource string            `json:"resource"`
	Region   string            `json:"region"`
	Values   map[string]string `json:"values"`
}

// An Ending is what the last handler gives the definition: the result, and how to end with it.
type Ending struct {
	Succeeded bool   `json:"succeeded"`
	Result    Result `json:"result"`
	// Cause is the result as JSON, cut to fit a Fail state. It is empty after a success.
	Cause string `json:"cause"`
}
