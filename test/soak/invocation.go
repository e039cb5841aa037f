package soak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-lambda-go/lambda/messages"

	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// An invocation is one run of a handler. Its calls find it in their context.
type invocation struct {
	*activeRun
	fault Fault
	// cancelledBefore and approvedBefore say what a person had done when it began.
	cancelledBefore, approvedBefore bool
	kill                            context.CancelFunc

	mu      sync.Mutex // guards the rest
	matched int
	tries   map[string]int
	struck  bool
	dead    bool
	// looked is set once it has had a fresh description of a database.
	looked bool
	reads  []string
	fresh  map[string]reply
	// refuser answers the calls that the fault turns away.
	refuser *simulator.RDS
}

type invocationKey struct{}

func invocationOf(ctx context.Context) *invocation { return ctx.Value(invocationKey{}).(*invocation) }

var errKilled = messages.InvokeResponse_Error{Type: "Runtime.ExitError", Message: "signal: killed"}

// invoke runs a handler under a fault. A killed handler runs on, but none of its calls arrives.
func (r *activeRun) invoke(ctx context.Context, fault Fault, payload []byte, handler handlers.Handler) ([]byte, error) {
	ctx, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	in := &invocation{
		activeRun: r, fault: fault, kill: kill, tries: map[string]int{}, fresh: map[string]reply{},
		cancelledBefore: r.cancelled, approvedBefore: slices.Contains(r.Answers, Approve),
	}
	writes := len(r.Writes)
	output, err := guard(context.WithValue(ctx, invocationKey{}, in), handler, payload)
	in.noteReads()
	if !in.struck {
		maps.Copy(r.replies, in.fresh)
	}
	if in.dead {
		for i := writes; i < len(r.Writes); i++ {
			r.Writes[i].Unheard = true
		}
		return nil, errKilled
	}
	if in.looked && !in.struck {
		r.Seen = r.truth()
	}
	if named, _ := errors.AsType[messages.InvokeResponse_Error](err); err != nil && !slices.Contains([]string{workflow.Throttled, workflow.Transient, workflow.Withdrawn}, named.Type) {
		r.Crashes = append(r.Crashes, err.Error())
	}
	return output, err
}

func guard(ctx context.Context, handler handlers.Handler, payload []byte) (output []byte, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return handler(ctx, payload)
}

// call makes a call of the handler's, to RDS, the store or the topic. It deals with the faults that
// can strike any call, and passes the others on to do. Key tells a retry from another request.
func (in *invocation) call(name, key string, do func(FaultKind) error) error {
	kind, dead := in.due(name, key)
	if dead {
		return errKilled
	}
	switch kind {
	case KillBefore:
		return in.die()
	case KillAfter:
		_ = do("")
		return in.die()
	case Cancel:
		if in.hit() {
			in.cancelled = in.store.Cancel(context.Background(), in.Name, "a person") == nil
		}
	case AbortInFlight:
		if in.Case.Deployed && in.hit() {
			in.abort()
			in.reportAbort()
		}
	default:
	}
	return do(kind)
}

func (in *invocation) due(name, key string) (kind FaultKind, dead bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if f := in.fault; strings.HasPrefix(name, f.Call) {
		in.matched++
		in.tries[key]++
		if in.matched > f.After && (f.Tries == 0 || in.tries[key] <= f.Tries) {
			kind = f.Kind
		}
	}
	return kind, in.dead
}

// hit notes that the fault has struck, and reports whether this is the first time.
func (in *invocation) hit() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.struck {
		return false
	}
	in.struck = true
	in.strike(in.fault.Kind)
	in.LogsHidden = in.LogsHidden || in.fault.hidesLogsIn(in.state)
	return true
}

func (in *invocation) die() error {
	in.hit()
	in.mu.Lock()
	defer in.mu.Unlock()
	in.dead = true
	in.kill()
	return errKilled
}

// noteReads adds the reads since the last write to the trace, in an order of their own.
func (in *invocation) noteReads() {
	slices.Sort(in.reads)
	for _, read := range in.reads {
		in.Trace = append(in.Trace, Line{At: in.since(), Execution: in.Name, Text: read, Read: true})
	}
	in.reads = nil
}
