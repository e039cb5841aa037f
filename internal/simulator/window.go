package simulator

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

var weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// A window is a weekly maintenance window, counted from Sunday midnight UTC.
type window struct{ opens, closes time.Duration }

func parseWindow(text string) (window, error) {
	from, to, _ := strings.Cut(strings.ToLower(text), "-")
	opens, okFrom := parseWeekTime(from)
	closes, okTo := parseWeekTime(to)
	if !okFrom || !okTo {
		return window{}, fmt.Errorf("%q is not a maintenance window: write it as sat:08:20-sat:08:50", text)
	}
	return window{opens, closes}, nil
}

func parseWeekTime(text string) (time.Duration, bool) {
	name, clock, _ := strings.Cut(text, ":")
	weekday := slices.Index(weekdays, name)
	t, err := time.Parse("15:04", clock)
	return time.Duration(weekday)*day + timeOfDay(t), weekday >= 0 && err == nil
}

// distantWindow opens three days after start, out of a short run's way.
func distantWindow(start time.Time) window {
	opens := timeOfWeek(start.Add(3 * day).Truncate(time.Hour))
	return window{opens, opens + 30*time.Minute}
}

func timeOfDay(t time.Time) time.Duration  { return t.Sub(t.Truncate(day)) }
func timeOfWeek(t time.Time) time.Duration { return time.Duration(t.Weekday())*day + timeOfDay(t) }

// wait is how long it is until the window opens, or zero if it is open.
func (w window) wait(now time.Time) time.Duration {
	sinceOpening := (timeOfWeek(now) - w.opens + week) % week
	if sinceOpening < (w.closes-w.opens+week)%week {
		return 0
	}
	return week - sinceOpening
}

func (w window) String() string {
	format := func(d time.Duration) string {
		return fmt.Sprintf("%s:%02d:%02d", weekdays[d/day], d%day/time.Hour, d%time.Hour/time.Minute)
	}
	return format(w.opens) + "-" + format(w.closes)
}
