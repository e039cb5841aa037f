// Package handlers has the function behind each state of the upgrade's definition. Each one reads,
// asks a pure function what to do, acts, and returns.
package handlers

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/rehearsal"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/strategy/bluegreen"
	"github.com/stepup-rds/stepup/internal/strategy/inplace"
	"github.com/stepup-rds/stepup/internal/wayback"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// A Handler takes a task's JSON input to its JSON output.
type Handler func(ctx context.Context, payload []byte) ([]byte, error)

// Invoke makes a Handler a lambda.Handler.
func (h Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) { return h(ctx, payload) }

// All returns the handlers by their placeholders in the definition.
func All(w *workflow.Workflow) map[string]Handler {
	return map[string]Handler{
		"ValidateTargetVersion": ValidateTargetVersion(w), "InspectDatabase": InspectDatabase(w), "Prepare": Prepare(w), "RequestApproval": RequestApproval(w),
		"UpgradeSecondary": UpgradeSecondary(w), "UpgradePrimary": UpgradePrimary(w), "PollStatus": PollStatus(w), "CheckUpgradeLogs": CheckUpgradeLogs(w),
		"RestoreSettings": RestoreSettings(w), "Rehearse": Rehearse(w), "BlueGreen": BlueGreen(w), "WayBack": WayBack(w), "Report": Report(w),
	}
}

// UpgradeSecondary starts every secondary whose turn has come.
func UpgradeSecondary(w *workflow.Workflow) Handler {
	return handle(w, run.ToSecondary, inplace.StartSecondaries)
}

// UpgradePrimary starts the primary, and with it whatever RDS takes along.
func UpgradePrimary(w *workflow.Workflow) Handler {
	return handle(w, run.ToPrimary, inplace.StartPrimary)
}

// PollStatus watches the upgrades that are in flight.
func PollStatus(w *workflow.Workflow) Handler { return handle(w, run.ToPoll, inplace.Poll) }

// CheckUpgradeLogs ends a hop with what its logs say.
func CheckUpgradeLogs(w *workflow.Workflow) Handler { return handle(w, run.ToLogs, inplace.CheckLogs) }

// RestoreSettings puts the groups back after a major.
func RestoreSettings(w *workflow.Workflow) Handler {
	return handle(w, run.ToSettings, inplace.RestoreSettings)
}

// Rehearse makes the copy for a rehearsal, and removes it afterwards.
func Rehearse(w *workflow.Workflow) Handler { return handle(w, run.ToRehearse, rehearsal.Rehearse) }

// BlueGreen builds green, and switches over or removes it.
func BlueGreen(w *workflow.Workflow) Handler { return handle(w, run.ToBlueGreen, bluegreen.Deploy) }

// WayBack has old blue follow production after a switchover, and carries out a revert or a keep.
func WayBack(w *workflow.Workflow) Handler { return handle(w, run.ToWayBack, wayback.Advance) }

// handle is the edge of every step. Errors are classified here, once: what may pass is left to the
// definition's Retry, and anything else becomes a blocker.
func handle(w *workflow.Workflow, stage run.Stage, step workflow.Step) Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		task, err := readTask(w, payload)
		if err != nil {
			return nil, err
		}
		s := task.State
		phase, err := step(ctx, w.For(s.Request), s)
		if err != nil && workflow.IsTransient(err) {
			w.ReleaseIfEnded(ctx, s)
			return nil, workflow.Named(err)
		} else if err != nil {
			phase = run.Ending
			s.Job().Findings.Add(workflow.Trouble(s.Request.Database, err))
		}
		s.Enter(phase, stage, w.Now())
		w.Checkpoint(ctx, s)
		w.Log.InfoContext(ctx, "step done", "execution", s.Execution.Name, "database", s.Request.Database,
			"hop", s.Job().Hop, "phase", s.Phase, "next", s.Pace.Next, "waiting", s.Job().Waiting)
		return json.Marshal(s)
	}
}

// A Task is what the definition sends to a handler.
type Task struct {
	State *run.State `json:"state"`
	// Retries counts the attempts that have failed since the state was entered.
	Retries   int       `json:"retries"`
	EnteredAt time.Time `json:"enteredAt"`
	// Token resumes an execution that waits for approval.
	Token string `json:"token,omitempty"`
}

// ReadTask decodes a handler's input. The definition of version 1 sends the state alone.
func ReadTask(payload []byte) (Task, error) {
	var task Task
	err := json.Unmarshal(payload, &task)
	if err == nil && task.State == nil {
		task.State = new(run.State)
		err = json.Unmarshal(payload, task.State)
	}
	return task, err
}

func readTask(w *workflow.Workflow, payload []byte) (Task, error) {
	task, err := ReadTask(payload)
	if err != nil {
		return task, workflow.NamedAs(workflow.Fatal, fmt.Errorf("reading the run's state: %w", err))
	}
	task.State.NoteRetries(task.Retries, w.Now().Sub(task.EnteredAt))
	return task, nil
}
