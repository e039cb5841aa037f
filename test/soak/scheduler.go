package soak

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"
)

// A scheduler runs goroutines one at a time on a virtual clock. The one that is due first goes
// next, and a seeded die breaks ties, so that an interleaving can be replayed.
type scheduler struct {
	start   time.Time
	elapsed atomic.Int64 // read by the goroutines that a handler starts
	die     *rand.Rand
	parked  []*turn
}

// A turn is a goroutine's claim to run once its time has come and its condition, if any, holds.
type turn struct {
	at    time.Duration
	ready func() bool
	wake  chan struct{}
}

func (s *scheduler) since() time.Duration { return time.Duration(s.elapsed.Load()) }

func (s *scheduler) now() time.Time { return s.start.Add(s.since()) }

// sleep lets others run for d. With zero, it lets in those that are due now.
func (s *scheduler) sleep(d time.Duration) { s.await(s.park(d, nil)) }

// spawn runs f after a delay, and returns a function that waits for its end.
func (s *scheduler) spawn(delay time.Duration, f func()) (join func()) {
	first, done := s.park(delay, nil), false
	go func() {
		<-first.wake
		f()
		done = true
		s.handOver()
	}()
	return func() { s.await(s.park(0, func() bool { return done })) }
}

func (s *scheduler) park(d time.Duration, ready func() bool) *turn {
	t := &turn{at: s.since() + d, ready: ready, wake: make(chan struct{}, 1)}
	s.parked = append(s.parked, t)
	return t
}

func (s *scheduler) await(t *turn) {
	s.handOver()
	<-t.wake
}

func (s *scheduler) handOver() {
	var due []*turn
	for _, t := range s.parked {
		switch t.at = max(t.at, s.since()); {
		case t.ready != nil && !t.ready():
		case len(due) == 0 || t.at < due[0].at:
			due = append(due[:0], t)
		case t.at == due[0].at:
			due = append(due, t)
		}
	}
	next := due[s.die.IntN(len(due))]
	s.parked = slices.DeleteFunc(s.parked, func(t *turn) bool { return t == next })
	s.elapsed.Store(int64(next.at))
	next.wake <- struct{}{}
}
