package local

import (
	"context"
	"sync"
	"time"
)

// A ScaledClock is the real clock until Start, and runs Scale times faster from then on. Two
// processes that start theirs on the same call therefore agree on the time.
type ScaledClock struct {
	Scale float64

	mu    sync.Mutex
	start time.Time
}

// Start begins the scaling. Later calls do nothing.
func (c *ScaledClock) Start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.start.IsZero() {
		c.start = time.Now()
	}
}

// Now returns the scaled time.
func (c *ScaledClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.start.IsZero() {
		return time.Now().UTC()
	}
	return c.start.Add(time.Duration(float64(time.Since(c.start)) * c.Scale)).UTC()
}

// Sleep waits for d of scaled time.
func (c *ScaledClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(time.Duration(float64(d) / c.Scale)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
