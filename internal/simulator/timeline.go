package simulator

import (
	"slices"
	"sort"
	"time"
)

// A timeline holds what is going to happen. Running it late gives the same
// result as running it on time, so the simulator needs no goroutine.
type timeline struct {
	now   time.Time
	queue []step
}

type step struct {
	at time.Time
	do func()
}

// after schedules do, behind whatever is already due at that moment.
func (t *timeline) after(d time.Duration, do func()) {
	at := t.now.Add(max(d, 0))
	i := sort.Search(len(t.queue), func(i int) bool { return t.queue[i].at.After(at) })
	t.queue = slices.Insert(t.queue, i, step{at, do})
}

func (t *timeline) advance(to time.Time) {
	if to.Before(t.now) {
		to = t.now
	}
	for len(t.queue) > 0 && !t.queue[0].at.After(to) {
		next := t.queue[0]
		t.queue = t.queue[1:]
		t.now = next.at
		next.do()
	}
	t.now = to
}
