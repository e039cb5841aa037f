package local

import (
	"context"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

// A VirtualClock passes time only by sleeping, and does so at once.
//
// Of the branches that run Together, only one is awake at a time: when it sleeps or ends, the clock
// moves on to whichever is due first. So they interleave by simulated time, the same way in every run.
type VirtualClock struct {
	start   time.Time
	elapsed atomic.Int64

	mu sync.Mutex
	// sleepers is ordered by when they are due, and then by when they fell asleep.
	sleepers []sleeper
}

type sleeper struct {
	due  int64
	wake chan struct{}
}

// NewVirtualClock returns a clock that reads start.
func NewVirtualClock(start time.Time) *VirtualClock { return &VirtualClock{start: start.UTC()} }

// Now returns the virtual time.
func (c *VirtualClock) Now() time.Time { return c.start.Add(time.Duration(c.elapsed.Load())) }

// Sleep moves the clock on, after giving their turns to the branches that are due sooner.
func (c *VirtualClock) Sleep(ctx context.Context, d time.Duration) error {
	c.mu.Lock()
	wake := c.enqueue(d)
	c.wakeNext()
	c.mu.Unlock()
	<-wake
	return ctx.Err()
}

// Together implements asl.Scheduler.
func (c *VirtualClock) Together(n int, work func()) {
	if n == 0 {
		return
	}
	left, done := n, make(chan struct{})
	c.mu.Lock()
	for range n {
		turn := c.enqueue(0)
		go func() {
			<-turn
			work()
			c.mu.Lock()
			defer c.mu.Unlock()
			if left--; left == 0 {
				close(done) // the caller takes over this branch's turn
			} else {
				c.wakeNext()
			}
		}()
	}
	c.wakeNext()
	c.mu.Unlock()
	<-done
}

func (c *VirtualClock) enqueue(d time.Duration) <-chan struct{} {
	s := sleeper{c.elapsed.Load() + int64(d), make(chan struct{})}
	c.sleepers = slices.Insert(c.sleepers, sort.Search(len(c.sleepers), func(i int) bool { return c.sleepers[i].due > s.due }), s)
	return s.wake
}

func (c *VirtualClock) wakeNext() {
	next := c.sleepers[0]
	c.sleepers = slices.Delete(c.sleepers, 0, 1)
	c.elapsed.Store(next.due)
	close(next.wake)
}
