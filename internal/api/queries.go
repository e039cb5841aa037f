package api

import (
	"errors"
	"fmt"
	"regexp"
)

// Queries asks for the application's statements to be compared on a rehearsal's copy, or on green.
type Queries struct {
	// Statements are compared besides those of production's statistics.
	Statements []string `json:"statements,omitempty"`
	// AcceptBroken consents, by their ids, to statements that fail on the new version.
	AcceptBroken []string `json:"acceptBroken,omitempty"`
	// MaxSlowdown refuses the upgrade if a statement takes more than so many times as long.
	MaxSlowdown float64 `json:"maxSlowdown,omitempty"`
}

var statementID = regexp.MustCompile(`^[0-9a-f]{12}$`)

func (r Request) checkQueries() error {
	if r.Queries == nil {
		return nil
	}
	var problems []error
	if r.SQL == nil {
		problems = append(problems, errors.New(`queries needs a login to read and run them: add "sql": {"secretArn": "..."}`))
	}
	if r.Rehearse == "" && r.Strategy != BlueGreen {
		problems = append(problems, errors.New(`queries needs a copy on the new version: add "rehearse": "first", or "strategy": "blue-green"`))
	}
	if limit := r.Queries.MaxSlowdown; limit != 0 && (limit < 1 || r.Rehearse == "") {
		problems = append(problems, errors.New(`queries.maxSlowdown is a factor, such as 5, and only a rehearsal times both versions: give 1 or more, with "rehearse": "first"`))
	}
	for i, id := range r.Queries.AcceptBroken {
		if !statementID.MatchString(id) { // what was given in its place may be a statement with values, so it is not shown
			problems = append(problems, fmt.Errorf("queries.acceptBroken[%d] is not the id of a statement: copy it from the finding query-breaks", i))
		}
	}
	return errors.Join(problems...)
}
