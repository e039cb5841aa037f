package simulator

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheClockSlowsForWhatIsReal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := NewClock(time.Now(), 60)
		during := func(what string, want time.Duration, do func()) {
			t.Helper()
			before := c.Now()
			do()
			if got := c.Now().Sub(before).Round(time.Second); got != want {
				t.Errorf("%s: %s passed, want %s", what, got, want)
			}
		}
		second := func() { time.Sleep(time.Second) }
		during("before the first call", time.Second, second)
		c.Start()
		during("left to itself", time.Minute, second)

		resume := c.slowDown()
		during("while a server works", time.Second, second)
		resume()

		detach := c.Attach()
		during("while a command works", time.Second, second)
		began := time.Now()
		during("while a command sleeps", time.Hour, func() { _ = c.Sleep(t.Context(), time.Hour) })
		if took := time.Since(began).Round(time.Second); took != time.Minute {
			t.Errorf("an hour's sleep took %s, want a minute", took)
		}
		detach()
		during("after the command", time.Minute, second)
	})
}
