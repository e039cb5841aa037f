package simulator

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// MaxScale is the most times faster than real time that a Clock runs.
const MaxScale = 1_000_000

// A Clock runs faster than real time, except while something real has to keep up with it. It runs
// at real speed while a server's work outlasts its simulated time, and while a command is attached
// and not asleep. So no deadline passes only because the scale is high.
type Clock struct {
	scale float64

	mu sync.Mutex
	// now is the simulated time as of the real time read.
	now, read time.Time
	started   bool
	// overdue counts the operations that wait for a server, and attached the commands.
	overdue, attached int
	wakeUps           []time.Time
}

// NewClock returns a clock that reads start. It runs at real speed until Start or Attach.
func NewClock(start time.Time, scale float64) *Clock {
	return &Clock{scale: scale, now: start.UTC(), read: time.Now()}
}

// update brings the clock up to date, makes a change to how it runs from here, and returns the time.
func (c *Clock) update(change func()) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	passed := time.Since(c.read)
	slow, fast := c.now.Add(passed), c.now.Add(time.Duration(float64(passed)*c.scale))
	switch {
	case !c.started || c.overdue > 0 || c.attached > 0 && len(c.wakeUps) == 0:
		fast = slow
	case c.attached > 0:
		fast = slices.MinFunc(append([]time.Time{fast}, c.wakeUps...), time.Time.Compare)
	}
	c.now, c.read = slices.MaxFunc([]time.Time{slow, fast}, time.Time.Compare), c.read.Add(passed)
	change()
	return c.now
}

// Now returns the simulated time.
func (c *Clock) Now() time.Time { return c.update(func() {}) }

// Start begins the scaling. Later calls do nothing.
func (c *Clock) Start() { c.update(func() { c.started = true }) }

// Attach has the clock run fast only during Sleep, until detach is called.
func (c *Clock) Attach() (detach func()) {
	c.update(func() { c.started, c.attached = true, c.attached+1 })
	return func() { c.update(func() { c.attached-- }) }
}

// slowDown keeps the clock at real speed until resume is called.
func (c *Clock) slowDown() (resume func()) {
	c.update(func() { c.overdue++ })
	return func() { c.update(func() { c.overdue-- }) }
}

// Sleep waits for d of simulated time.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	var due time.Time
	now := c.update(func() {
		due = c.now.Add(d)
		c.wakeUps = append(c.wakeUps, due)
	})
	defer c.update(func() {
		i := slices.Index(c.wakeUps, due)
		c.wakeUps = slices.Delete(c.wakeUps, i, i+1)
	})
	for least := time.Duration(0); now.Before(due); now, least = c.Now(), 2*time.Millisecond {
		select {
		case <-time.After(max(time.Duration(float64(due.Sub(now))/c.scale)+1, least)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// ClockHeader is set on the replies of a simulator that serves its clock. It holds the path, which
// answers GET with the time in RFC 3339. With ?sleep=5s it sleeps first, and with ?attach the
// caller is attached until it hangs up.
const ClockHeader = "Stepup-Clock"

const clockPath = "/clock"

// Serve returns a handler for both the clock and RDS, whose first call starts the scaling.
func (c *Clock) Serve(rds http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.Start()
		if r.URL.Path != clockPath {
			w.Header().Set(ClockHeader, clockPath)
			rds.ServeHTTP(w, r)
			return
		}
		query := r.URL.Query()
		if query.Has("attach") {
			defer c.Attach()()
			_ = http.NewResponseController(w).Flush() // a caller that has hung up ends the wait too
			<-r.Context().Done()
		}
		if d, err := time.ParseDuration(query.Get("sleep")); err == nil {
			_ = c.Sleep(r.Context(), d)
		}
		fmt.Fprint(w, c.Now().Format(time.RFC3339Nano))
	})
}
