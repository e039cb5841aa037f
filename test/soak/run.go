package soak

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/run"
)

// maxOverrun stays well inside the margin of a lock's lease, and inside any generated window.
const maxOverrun = 20 * time.Minute

// An activeRun is an execution while it goes. It is the interpreter's clock.
type activeRun struct {
	*world
	*Execution
	input []byte
	state string
	// quietSince is when it began or last wrote to RDS.
	quietSince time.Time
	stop       context.CancelFunc
	vanished   bool
	cancelled  bool
	// failing is set while the last invocation has failed.
	failing bool
}

// execute runs one execution to its end.
func (w *world) execute(request api.Request) *Execution {
	e := &Execution{Name: fmt.Sprintf("run-%d", len(w.Executions)+1), Request: request, Rerun: w.calmed, Before: w.truth()}
	w.Executions = append(w.Executions, e)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	r := &activeRun{world: w, Execution: e, quietSince: w.now(), stop: stop}
	r.input, _ = json.Marshal(request) // a request has nothing that JSON cannot hold

	runner := local.Runner{Handlers: map[string]handlers.Handler{}, Clock: r, Store: w.store, Observe: r.enter}
	for name, handler := range handlers.All(w.workflow) {
		runner.Handlers[name] = r.lambda(handler)
	}
	w.running[local.ExecutionID(e.Name)] = true
	ending, err := runner.Run(ctx, e.Name, r.input)
	e.Ending, w.running[local.ExecutionID(e.Name)] = ending.Ending, false
	if err == nil {
		e.Result = &ending.Result
	} else if w.Case.Deployed && !r.vanished && !e.met(AbortInFlight) {
		r.reportAbort()
	}

	e.After, e.KeptLock = w.truth(), slices.Contains(w.holders(), e.Name)
	if stored, _ := w.store.Run(context.Background(), e.Name); stored.Result != nil {
		e.Stored = stored.Result.Outcome
	}
	if e.Result != nil {
		w.note(e, "ends %s %v: %s", e.Outcome(), e.Result.Brief().Blockers, e.Result.Summary)
	}
	return e
}

// Now implements asl.Clock.
func (r *activeRun) Now() time.Time { return r.now() }

// Sleep implements asl.Clock. Step Functions promises only that a wait is no shorter than asked.
func (r *activeRun) Sleep(ctx context.Context, d time.Duration) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if waits := strings.HasPrefix(r.state, "Wait"); waits && !r.Case.Punctual || r.state == "AwaitApproval" {
		d = max(d, min(r.now().Sub(r.quietSince), maxOverrun))
	}
	r.sleep(d)
	return ctx.Err()
}

func (r *activeRun) enter(t asl.Transition) {
	r.state, r.States = t.State, append(r.States, t.State)
	r.GaveUp = r.GaveUp || r.failing
	r.LargestPayload = max(r.LargestPayload, len(t.Input))
	r.note(r.Execution, "%s", t.State)
	if f := r.arm(true); f.Kind != "" {
		r.strike(f.Kind)
		r.vanished = f.Kind == Vanish
		r.abort()
	}
}

// arm counts this occasion against every fault that it fits, and returns the first that is due.
func (r *activeRun) arm(onEntry bool) (due Fault) {
	for i, f := range r.Case.Faults {
		if r.calmed || f.Kind.strikesOnEntry() != onEntry || f.State != "" && f.State != r.state {
			continue
		}
		r.seen[i]++
		if nth := r.seen[i] - f.Skip; due.Kind == "" && nth > 0 && nth <= cmp.Or(f.Count, 1) {
			due = f
		}
	}
	return due
}

func (r *activeRun) strike(kind FaultKind) {
	r.Struck = append(r.Struck, kind)
	r.note(r.Execution, "  FAULT %s", kind)
}

func (r *activeRun) abort() {
	r.Stopped, r.running[local.ExecutionID(r.Name)] = true, false
	r.stop()
}

// reportAbort does what the stack's rule does when an execution closes without a report.
func (r *activeRun) reportAbort() {
	closure := run.Closure{ExecutionARN: local.ExecutionID(r.Name), Name: r.Name, Input: string(r.input), Status: "ABORTED"}
	if !r.Stopped {
		closure.Status, closure.Error, closure.Cause = "FAILED", r.Ending.Error, r.Ending.Cause
	}
	r.note(r.Execution, "ReportAbort")
	_, err := r.invoke(context.Background(), Fault{}, nil, func(ctx context.Context, _ []byte) ([]byte, error) {
		return nil, handlers.ReportAbort(r.workflow)(ctx, closure)
	})
	r.CouldRelease = err == nil
}

// lambda stands between the interpreter and a handler, as the Lambda service would.
func (r *activeRun) lambda(handler handlers.Handler) handlers.Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		if closed := r.Stopped || r.state == "Unreported"; closed && (r.Case.Deployed || r.vanished) {
			return nil, errors.New("no local runner is there to report")
		}
		fault, struck := r.arm(false), len(r.Struck)
		join := func() {}
		if fault.Kind == InvokeAgain || fault.Kind == InvokeTwice {
			r.strike(fault.Kind)
			join = r.spawn(0, func() { _, _ = r.invoke(ctx, Fault{}, payload, handler) })
		}
		if fault.Kind == InvokeAgain {
			join()
			r.sleep(2 * time.Second)
		}
		output, err := r.invoke(ctx, fault, payload, handler)
		join()
		r.failing = err != nil && r.state != "AwaitApproval" && r.state != "Report"
		if r.state == "AwaitApproval" && err == nil && !r.Stopped {
			r.answer(r.Execution)
		}
		r.CouldRelease = !slices.ContainsFunc(r.Struck[struck:], func(k FaultKind) bool {
			return k == StoreDown || k == StoreLostReply || k == KillBefore || k == KillAfter
		})
		return output, err
	}
}
