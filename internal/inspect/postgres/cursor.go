package postgres

import (
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
)

// A Cursor is how far Analyze has come. The zero value is the start.
type Cursor struct {
	Stage int `json:"stage,omitempty"`
	// Database is the current one, and After the OID up to which its tables have been dealt with.
	Database string `json:"database,omitempty"`
	After    uint32 `json:"after,omitempty"`
	Done     bool   `json:"done"`
	// Analyzed counts the tables that have their full statistics. Missed counts the tables and
	// databases that had to be passed over, and Reasons explains the first few.
	Analyzed int      `json:"analyzed,omitempty"`
	Missed   int      `json:"missed,omitempty"`
	Reasons  []string `json:"reasons,omitempty"`
}

const maxReasons = 10

// record counts a table or a database. The last stage tries everything, so only it counts.
func (c *Cursor) record(name string, problem error) {
	switch {
	case c.Stage != lastStage:
	case problem == nil:
		c.Analyzed++
	default:
		if c.Missed++; len(c.Reasons) < maxReasons {
			c.Reasons = append(slices.Clip(c.Reasons), fmt.Sprintf("%s: %.200s", name, problem))
		}
	}
}

// Findings warns of what Analyze passed over, if anything.
func (c Cursor) Findings(resource string) api.Findings {
	if c.Missed == 0 {
		return nil
	}
	f := api.Warn("analyze-incomplete", resource, "Some tables could not be analyzed, so queries on them may be slow.",
		"Run 'stepup finish --dsn DSN', as a user who owns the tables or their database.", c.Reasons...)
	f.ObjectsOmitted = c.Missed - len(c.Reasons)
	return api.Findings{f}
}

// Progress says how many of a database's tables a stage has dealt with. Stages count from 1.
type Progress struct {
	Stage, Stages int
	Database      string
	Done, Tables  int
}
