package simulator

import (
	"context"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator/live"
)

// A machine is the real server behind a live database, or the files of its snapshot. Only jobs
// touch the Database; the rest is guarded by the account's lock.
type machine struct {
	live.Database
	queue *queue
	// address is the Database's as of the last job.
	address string
	// outages counts the reasons for which clients cannot connect.
	outages int
	// oldBlue is set while a switchover has left it read-only.
	oldBlue bool
}

// A queue has the jobs on a database and on all its copies take turns, in the order of asking.
type queue struct {
	// last is closed once the last job has ended.
	last     chan struct{}
	machines []*machine
}

func (h *host) newMachine(q *queue) *machine {
	m := &machine{queue: q}
	q.machines, h.machines = append(q.machines, m), append(h.machines, m)
	return m
}

// A job is real work. The nil job, which a database that is not live gets, is over and has succeeded.
type job struct {
	over    bool
	err     error
	waiting []func()
}

func (j *job) failure() error {
	if j == nil {
		return nil
	}
	return j.err
}

// then calls do once the job is over.
func (j *job) then(do func()) {
	if j == nil || j.over {
		do()
	} else {
		j.waiting = append(j.waiting, do)
	}
}

func (j *job) end(err error) {
	j.over, j.err = true, err
	for _, do := range j.waiting {
		do()
	}
	j.waiting = nil
}

// work does something to a machine in the background.
func (r *RDS) work(m *machine, do func(context.Context) error) *job {
	if m == nil {
		return nil
	}
	h, j := r.host, new(job)
	if h.ctx.Err() != nil {
		return j
	}
	r.route() // clients are cut off before the work begins
	previous, turn := m.queue.last, make(chan struct{})
	m.queue.last = turn
	h.running.Go(func() {
		defer close(turn)
		if previous != nil {
			<-previous
		}
		err := do(h.ctx)
		defer r.lock()()
		for _, each := range m.queue.machines {
			each.address = each.Address()
		}
		j.end(err)
	})
	return j
}

// afterJob schedules do for when both the simulated time and the real work are over.
func (r *RDS) afterJob(d time.Duration, j *job, do func()) {
	r.after(d, func() { r.await(j, do) })
}

// await calls do once the job is over. Until then the clock runs at real speed.
func (r *RDS) await(j *job, do func()) {
	if j != nil && !j.over {
		j.then(r.host.clock.slowDown())
	}
	j.then(do)
}

// cutOff keeps clients from a machine until restore is called.
func (m *machine) cutOff() (restore func()) {
	if m == nil {
		return func() {}
	}
	m.outages++
	return func() { m.outages-- }
}

// copyMachine returns a physical copy of a machine, and the job that makes it.
func (r *RDS) copyMachine(source *machine) (*machine, *job) {
	if source == nil {
		return nil, nil
	}
	m := r.host.newMachine(source.queue)
	return m, r.work(m, func(ctx context.Context) error { return m.CopyFrom(ctx, &source.Database) })
}

func (r *RDS) removeMachine(m *machine) *job {
	return r.work(m, func(context.Context) error {
		m.Remove()
		return nil
	})
}
