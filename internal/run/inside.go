package run

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// SQLTask returns a task about production's upgrade, for a request that has sql.
func (s *State) SQLTask(action sqltask.Action) sqltask.Task {
	j := &s.Production
	return sqltask.Task{
		Action: action, SQL: *s.Request.SQL, Engine: j.Database.Engine, Blue: sqltask.At(j.Database.Primary()),
		To: j.Plan.To, LeaveBehind: s.Request.LeaveBehind,
	}
}

const (
	// analyzeFor is how long a run goes on with ANALYZE before it leaves the rest to a person.
	analyzeFor = 12 * time.Hour
	// analyzeFaults is how many slices may fail: a database that has just restarted drops connections.
	analyzeFaults = 3
)

// Analysis is how far ANALYZE has come.
type Analysis struct {
	Cursor  json.RawMessage `json:"cursor,omitempty"`
	Faults  int             `json:"faults,omitempty"`
	Trouble string          `json:"trouble,omitempty"`
}

// Take moves ANALYZE's step on by one slice, which gives no cursor if it was the last.
func (a *Analysis) Take(step *api.Step, cursor json.RawMessage, err error, began, now time.Time) {
	if step.Status == api.StepPlanned {
		step.Begin(api.StepRunning, began)
	}
	if cursor != nil {
		a.Cursor = cursor
	}
	if err != nil {
		a.Faults++
		a.Trouble = fmt.Sprintf("%.500s", err)
	}
	switch {
	case err == nil && cursor == nil:
		step.End(api.StepDone, now)
	case a.Faults >= analyzeFaults || now.Sub(step.StartedAt) >= analyzeFor:
		step.End(api.StepFailed, now)
	}
}

// Queries is how far the comparison of the application's statements has come. It holds none of their values.
type Queries struct {
	Cursor json.RawMessage `json:"cursor,omitempty"`
	// Analysis is the cursor of the ANALYZE that comes first, and AnalyzedOn the version on which it last ended.
	Analysis   json.RawMessage `json:"analysis,omitempty"`
	AnalyzedOn string          `json:"analyzedOn,omitempty"`
	Faults     int             `json:"faults,omitempty"`
	Compared   bool            `json:"compared,omitempty"`
}

// QueriesAreDue reports whether the request asks for a comparison that has not been made.
func (s *State) QueriesAreDue() bool { return s.Request.Queries != nil && !s.Queries.Compared }
