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
	// AnalyzeGreen takes a slice of ANALYZE, on green or on a copy.
	AnalyzeGreen Action = "analyze-green"
)

// The actions about queries. Blue is production, and Green a copy or green.
const (
	// MeasureQueries takes a slice of running production's statements on a copy that has yet to be upgraded.
	MeasureQueries Action = "measure-queries"
	// CompareQueries takes a slice of running them on the new version, and ends with the findings.
	CompareQueries Action = "compare-queries"
)

// The actions of the way back. Old blue is Blue, and production is Green until a revert.
const (
	// CheckWayBack finds what would stop blue from following green.
	CheckWayBack Action = "check-way-back"
	// Publish has green keep its changes for blue, and tests the network path. It comes before the switchover.
	Publish Action = "publish"
	// Follow makes blue read-only, and has it follow green from the switchover on. It answers Again until blue has caught up.
	Follow Action = "follow"
	// Watch answers with the Trouble, if blue does not catch up.
	Watch Action = "watch"
	// Unpublish removes the replication from green, and from blue if that is given.
	Unpublish Action = "unpublish"

	// CheckRevert lists the databases and, if blue is following, checks the replication and the schemas.
	CheckRevert Action = "check-revert"
	// Compare takes a slice of comparing the data, while green takes writes.
	Compare Action = "compare"
	// StopWrites closes green and copies its sequences. If blue is following, it first lets it catch up, and compares what Compare left.
	StopWrites Action = "stop-writes"
	// Reopen undoes StopWrites.
	Reopen Action = "reopen"
	// Release ends the replication on blue, and undoes its being made read-only.
	Release Action = "release"
	// CheckOpen fails unless blue takes writes. On MySQL it finishes Release, which can change little on a read-only instance.
	CheckOpen Action = "check-open"
	// Retire leaves green readable, read-only, and without replication or scheduled jobs.
	Retire Action = "retire"
)

// A Database is one of those inside a server.
type Database struct {
	Name string `json:"name"`
	// ReadOnly is set if its owner has made it so, which stepup then leaves alone.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Empty is set if it had no tables, and so is not replicated.
	Empty bool `json:"empty,omitempty"`
	// Events names MySQL's events that are enabled in it.
	Events []string `json:"events,omitempty" db:"-"`
}

// Coordinates are a place in MySQL's binary log.
type Coordinates struct {
	File     string `json:"file"`
	Position int64  `json:"position"`
}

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
	// Databases are those of the answer to Publish or CheckRevert.
	Databases []Database `json:"databases,omitempty"`
	// Following is set if blue has been following green.
	Following bool `json:"following,omitempty"`
	// Binlog is where green stood at the switchover, and Retain how long it must keep its binary log.
	Binlog Coordinates   `json:"binlog,omitzero"`
	Retain time.Duration `json:"retain,omitempty"`
	// OwnRetention is that of the answer to Publish.
	OwnRetention int `json:"ownRetention,omitempty"`
	// CapMB is the most WAL or binary log that green may keep for blue.
	CapMB   int         `json:"capMB,omitempty"`
	Queries api.Queries `json:"queries,omitzero"`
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
	Findings  api.Findings `json:"findings,omitempty"`
	Databases []Database   `json:"databases,omitempty"`
	// OwnRetention is for how many hours MySQL kept its binary log before there was a way back.
	OwnRetention int `json:"ownRetention,omitempty"`
	// Trouble says why blue is not following, and Lost that it never will again.
	Trouble string `json:"trouble,omitempty"`
	Lost    bool   `json:"lost,omitempty"`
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
