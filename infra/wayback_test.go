package main

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// sql stands for the function in the network, whose servers do all that they are asked.
func (e *exercise) sql(_ context.Context, task sqltask.Task) (sqltask.Answer, error) {
	if task.Action == sqltask.Watch {
		return sqltask.Answer{Trouble: "it is stuck"}, nil
	}
	return sqltask.Answer{}, nil
}

// goBack sweeps after an upgrade by blue/green, or by one that is named for its revert, and reverts it.
func (e *exercise) goBack() {
	upgrade, err := api.ParseRequest(e.scenario.Request)
	must(e.t, err)
	if upgrade.Strategy != api.BlueGreen && !strings.Contains(e.t.Name(), "/revert-") || e.scenario.Expect.Outcome != string(api.Upgraded) || e.last.WayBack == nil {
		return
	}
	must(e.t, e.clock.Sleep(e.t.Context(), time.Minute))
	_, err = handlers.Sweep(e.t.Context(), e.workflow(sweeper))
	must(e.t, err)

	revert := api.Request{Database: upgrade.Database, Gates: upgrade.Gates, WayBackOptions: api.WayBackOptions{Revert: true, AcceptLostWrites: true}}
	e.scenario.Request, err = json.Marshal(revert)
	must(e.t, err)
	e.scenario.Expect.Outcome = string(api.Reverted)
	_, err = handlers.Plan(e.t.Context(), e.workflow("run"), revert)
	must(e.t, err)
	e.run("revert")
}
