package soak

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/rehearsal"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/workflow"
)

const (
	// calm outlasts every passing status, every upgrade that ends, and a dead execution's lock.
	calm = 3 * time.Hour
	// week brings a maintenance window, in which others' queued changes are applied.
	week = 7 * 24 * time.Hour
	// maxReruns exceeds the number of mishaps that a scenario can hold in store for its reruns.
	maxReruns = 6
)

// A world is a case being played. Only the goroutine whose turn it is may change it.
type world struct {
	*scheduler
	Record
	rds      *simulator.RDS
	workflow *workflow.Workflow
	// store is the workflow's store without its faults, as people and checkers see it.
	store *store.Store
	// seen counts the occasions that each of the case's faults has fitted.
	seen []int
	// replies holds the last reply to each read, if the case has stale reads.
	replies map[string]reply
	running map[string]bool
	people  []func()
	calmed  bool
}

// Play runs a case: its executions under its faults, and then, without them, reruns.
// The error is for a scenario that the simulator refuses.
func Play(c Case) (*Record, error) {
	w, err := newWorld(c)
	if err != nil {
		return nil, err
	}
	w.First = w.truth()
	w.storm()
	w.calmed = true
	w.rerun()
	for _, join := range w.people {
		join()
	}
	if c.Request.Rehearse != "" {
		w.sweep()
	}
	w.Last, w.Locks = w.truth(), w.holders()
	w.noteHappenings()
	return &w.Record, nil
}

func newWorld(c Case) (*world, error) {
	w := &world{
		scheduler: &scheduler{start: c.Scenario.Date, die: rand.New(rand.NewPCG(c.Seed, 1))},
		Record:    Record{Case: c}, seen: make([]int, len(c.Faults)), running: map[string]bool{},
	}
	var err error
	if w.rds, err = simulator.New(c.Scenario, w.now); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.Faults, func(f Fault) bool { return f.Kind == StaleRead }) {
		w.replies = map[string]reply{}
	}
	w.store = &store.Store{Table: new(store.Memory), Now: w.now}
	config := local.SimulatedConfig(c.Scenario, transport{})
	config.APIOptions = append(config.APIOptions, decodeOnce)
	_, w.workflow = local.NewRunner(rds.New(config), table{w.store.Table}, &activeRun{world: w})
	w.workflow.Notifier = topic{}
	if c.Deployed {
		w.workflow.Store.Running = func(_ context.Context, id string) (bool, error) { return w.running[id], nil }
	}
	return w, nil
}

// storm runs the first execution, its rivals and its restarts.
func (w *world) storm() {
	var rivals []func()
	for _, delay := range w.Case.Rivals {
		rivals = append(rivals, w.spawn(time.Duration(delay), func() { w.execute(w.Case.Request) }))
	}
	last := w.execute(w.Case.Request)
	for _, delay := range w.Case.Restarts {
		if last.Outcome().Succeeded() {
			break
		}
		w.sleep(time.Duration(delay))
		last = w.execute(w.Case.Request)
	}
	for _, join := range rivals {
		join()
	}
}

// rerun starts the request again once all is quiet. RDS's own mishaps cannot be called off, so it
// goes on for as long as one of them is what stopped the last try.
func (w *world) rerun() {
	request := w.Case.Request
	// A person would follow the fixes that these refusals come with.
	if w.Case.Scenario.Behaviour.SnapshotsFail {
		request.Snapshot = new(false)
	}
	if w.Case.Scenario.Behaviour.GlobalMinor != "" && request.Strategy == api.Managed {
		request.Strategy = ""
	}
	for range maxReruns {
		w.sleep(calm)
		if slices.ContainsFunc(w.rds.Databases(), hasQueuedChange) {
			w.sleep(week)
		}
		if w.rds.SwitchoversUndone() > w.Case.Scenario.Faults.SwitchoverTimeouts { // green was too far behind
			request.MaxOutage = new(datafile.Duration(time.Hour))
		}
		e := w.execute(request)
		w.noteHappenings()
		mishap := slices.ContainsFunc(slices.Concat(e.upgrades(), e.After.TrialUpgrades), miscarried) || e.greenMiscarried()
		// One that began too late in its window for the snapshot is refused, and the next waits for a whole window.
		mishap = mishap || request.Window == window && inWindow(e.Before.At) && !inWindow(e.After.At)
		if e.Outcome().Succeeded() || w.Case.Obstacle != "" || !w.meddledWith(e) && !mishap {
			return
		}
	}
}

func hasQueuedChange(db simulator.DatabaseState) bool {
	return db.Pending != simulator.Pending{Version: db.Pending.Version}
}

// sweep does what the stack's schedule does, once every keeping is over. A cluster may take two goes.
func (w *world) sweep() {
	r := &activeRun{world: w, Execution: &Execution{Name: "the sweep"}}
	for range 2 {
		w.sleep(calm)
		_, _ = r.invoke(context.Background(), Fault{}, nil, func(ctx context.Context, _ []byte) ([]byte, error) {
			_, err := rehearsal.Sweep(ctx, w.workflow) // what it leaves is for the checkers to find
			return nil, err
		})
	}
	w.sleep(calm)
}

func (w *world) truth() Truth { return truthOf(w.rds, w.now()) }

func (w *world) holders() []string {
	leases, _ := w.store.Leases(context.Background()) // memory does not fail
	var names []string
	for _, lease := range leases {
		names = append(names, lease.Owner.Name)
	}
	return names
}

// noteHappenings works out which happenings have come about. Only writes set them off.
func (w *world) noteHappenings() {
	w.Happened = make([]time.Time, len(w.Case.Scenario.Happenings))
	for i, h := range w.Case.Scenario.Happenings {
		from := w.start
		if h.OnCall != "" {
			first := slices.IndexFunc(w.Writes, func(write Write) bool { return write.Action == h.OnCall })
			if first < 0 {
				continue
			}
			from = w.Writes[first].Before.At
		}
		if at := from.Add(time.Duration(h.After)); !at.After(w.now()) {
			w.Happened[i] = at
		}
	}
}

// answer has a person react to an execution's request for approval, a little later.
func (w *world) answer(e *Execution) {
	answer := w.Case.Answer
	if w.calmed {
		answer = Approve
	}
	w.people = append(w.people, w.spawn(20*time.Second, func() {
		ctx := context.Background()
		asked, _, _ := w.store.Approval(ctx, e.Name)
		decision := api.Decision{Approved: answer == Approve, PlanID: asked.Plan.PlanID, By: "a person", At: w.now()}
		if answer == Ignore || w.store.Decide(ctx, asked.Token, decision) == nil {
			e.Answers = append(e.Answers, answer)
			w.note(e, "answer: %q", answer)
		}
	}))
}
