// Package sqltask describes work inside a database. Only one function is in the databases' network
// and may read their secrets, so the others hand it a Task and wait for the Answer.
package sqltask

import (
	"context"
	"encoding/json"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// A Runner carries out a task. Its errors never hold a password.
type Runner func(ctx context.Context, task Task) (Answer, error)

// An Action is what a task does. Each can be repeated.
type Action string

// The actions of a blue/green deployment.
const (
	// CheckBlue finds what would break, or not reach green, if green followed blue.
	CheckBlue Action = "check-blue"
	// AnalyzeGreen takes a slice of ANALYZE.
	AnalyzeGreen Action = "analyze-green"
)

// A Task is one piece of work on a database's old version, its new one, or both.
type Task struct {
	Action Action  `json:"action"`
	SQL    api.SQL `json:"sql"`
	Engine string  `json:"engine"`
	// Blue and Green keep these names after the switchover, when green is production.
	Blue  Server `json:"blue,omitzero"`
	Green Server `json:"green,omitzero"`
	// To is the version of the upgrade.
	To string `json:"to,omitempty"`
	// LeaveBehind names the data that need not reach green.
	LeaveBehind []string `json:"leaveBehind,omitempty"`
	// Cursor is that of the last answer, for work that is done in slices.
	Cursor json.RawMessage `json:"cursor,omitempty"`
	// Within is how long the caller can wait, where its context does not reach the runner.
	Within time.Duration `json:"within,omitempty"`
}

// A Server is where a member is reached.
type Server struct {
	ID   string `json:"id"`
	Host string `json:"host"`
	Port int    `json:"port"`
}

// At returns the server of a member.
func At(m database.Member) Server { return Server{m.ID, m.Host, m.Port} }

// An Answer is what a task has found.
type Answer struct {
	Findings api.Findings `json:"findings,omitempty"`
	// Again is set if the work needs another slice, which begins at Cursor.
	Again  bool            `json:"again,omitempty"`
	Cursor json.RawMessage `json:"cursor,omitempty"`
}

// A Call is a task as the payload of a function.
type Call struct {
	Task *Task `json:"sqlTask"`
}

// A Reply is an answer as the output of a function. A server's error is no failure of the function.
type Reply struct {
	Answer
	Error string `json:"error,omitempty"`
}

// Serve carries out a task for another function.
func (run Runner) Serve(ctx context.Context, task Task) Reply {
	if task.Within > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, task.Within)
		defer cancel()
	}
	answer, err := run(ctx, task)
	if err != nil {
		return Reply{answer, err.Error()}
	}
	return Reply{Answer: answer}
}
