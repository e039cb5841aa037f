package fleet

import (
	"cmp"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// What stands for the outcome of a database that has none yet.
const (
	NotStarted api.Outcome = "not-started"
	Running    api.Outcome = "running"
)

const (
	// PageSize is how many entries are stored together.
	PageSize = 25
	// entryFindingsLimit keeps a page far inside DynamoDB's 400 KB. The database's own result has them all.
	entryFindingsLimit = 4 << 10
)

// An Entry is one database of a fleet: its plan in brief, and later its ending.
type Entry struct {
	Database string      `json:"database"`
	Wave     string      `json:"wave"`
	Outcome  api.Outcome `json:"outcome"`
	Summary  string      `json:"summary,omitempty"`

	ARN           string `json:"arn,omitempty"`
	Region        string `json:"region,omitempty"`
	Engine        string `json:"engine,omitempty"`
	FromVersion   string `json:"fromVersion,omitempty"`
	TargetVersion string `json:"targetVersion,omitempty"`
	Version       string `json:"version,omitempty"`

	// Execution names the database's own run, once it has one.
	Execution  string       `json:"execution,omitempty"`
	StartedAt  time.Time    `json:"startedAt,omitzero"`
	FinishedAt time.Time    `json:"finishedAt,omitzero"`
	Findings   api.Findings `json:"findings,omitempty"`
}

func entryOf(db database.Database, wave, target string) Entry {
	e := Entry{Database: db.ID, Wave: wave, Outcome: NotStarted, ARN: db.ARN, Region: db.Region, Engine: db.Engine, TargetVersion: target}
	if len(db.Members) > 0 {
		e.FromVersion, e.Version = db.Lowest(), db.Lowest()
	}
	return e
}

// Record takes in the database's plan or result.
func (e *Entry) Record(r api.Result) {
	e.Outcome, e.Summary, e.Execution = r.Outcome, r.Brief().Summary, r.Execution
	e.FromVersion, e.Version = cmp.Or(r.FromVersion, e.FromVersion), cmp.Or(r.Version, e.Version)
	e.Findings = r.Findings.Fit(entryFindingsLimit)
	if r.Execution != "" {
		e.StartedAt, e.FinishedAt = r.StartedAt, r.FinishedAt
	}
}

// Ended reports whether the database's run has been recorded.
func (e Entry) Ended() bool { return e.Execution != "" && e.Outcome != Running }

// IsFailure reports whether a database's outcome counts towards toleratedFailures.
func IsFailure(o api.Outcome) bool {
	return o == api.Refused || o == api.Failed || o == api.Unfinished
}
