// Package window reads recurring time windows, and says when they are open.
package window

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the Lambda runtime image may have none
)

// A Window is a span of wall-clock time that comes back every day or every week.
type Window struct {
	// start and end count minutes from Sunday's midnight, or from midnight in a daily window.
	start, end int
	days       int
	zone       *time.Location
}

const minutesADay = 24 * 60

var (
	weekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	moment   = `(?:([A-Za-z]{3}):)?([01]\d|2[0-3]):([0-5]\d)`
	initial  = regexp.MustCompile(`(^|[/_])[a-z]`)
	shape    = regexp.MustCompile(`^` + moment + `\s*-\s*` + moment + `(?:\s+([\w+/-]{1,64}))?$`)
)

// Parse reads "sun:02:00-sun:04:00 Europe/Paris", or "02:00-04:00 UTC" for every day.
func Parse(text string) (Window, error) {
	match := shape.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || match[1]+match[4] != "" && (weekday(match[1]) < 0 || weekday(match[4]) < 0) {
		return Window{}, fmt.Errorf(`%.80q is not a window: write "maintenance", "sun:02:00-sun:04:00 Europe/Paris", or "02:00-04:00 UTC" for every day`, text)
	}
	w := Window{start: minutes(match[1:4]), end: minutes(match[4:7]), days: 7}
	if match[1] == "" {
		w.days = 1
	}
	if w.start == w.end {
		return Window{}, fmt.Errorf("the window %.80q ends when it starts: give it some length", text)
	} else if w.end < w.start {
		w.end += w.days * minutesADay
	}
	if w.zone = zoneNamed(match[7]); w.zone == nil {
		return Window{}, fmt.Errorf(`the window %.80q names no known time zone: end it with one such as "UTC" or "Europe/Paris", spelt as in the tz database`, text)
	}
	return w, nil
}

// zoneNamed finds a zone in the letter case given, or in either that most names have. The machine's
// own zone is none, since a request is checked on one machine and run on another.
func zoneNamed(name string) *time.Location {
	if name == "" || strings.HasPrefix(strings.ToLower(name), "local") {
		return nil
	}
	for _, spelling := range []string{initial.ReplaceAllStringFunc(strings.ToLower(name), strings.ToUpper), strings.ToUpper(name), name} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone
		}
	}
	return nil
}

func weekday(name string) int { return slices.Index(weekdays, strings.ToLower(name)) }

func minutes(parts []string) int {
	hour, _ := strconv.Atoi(parts[1])
	minute, _ := strconv.Atoi(parts[2])
	return max(0, weekday(parts[0]))*minutesADay + hour*60 + minute
}

// Next returns the opening that holds now, or else the next one. An opening that a change of the
// clocks leaves no length is passed over.
func (w Window) Next(now time.Time) (opens, closes time.Time) {
	local := now.In(w.zone)
	year, month, day := local.Date()
	day -= int(local.Weekday())%w.days + w.days
	for ; ; day += w.days {
		opens, closes = w.when(year, month, day, w.start), w.when(year, month, day, w.end)
		if closes.After(now) && closes.After(opens) {
			return opens, closes
		}
	}
}

// when returns the moment at which the zone's clocks show a time. For one that they skip it is the
// moment at which they do, where time.Date may give an hour more or less.
func (w Window) when(year int, month time.Month, day, minute int) time.Time {
	moment := time.Date(year, month, day, 0, minute, 0, 0, w.zone)
	_, offset := moment.Zone()
	shown, wanted := moment.Unix()+int64(offset), time.Date(year, month, day, 0, minute, 0, 0, time.UTC).Unix()
	switch lastChange, nextChange := moment.ZoneBounds(); {
	case shown < wanted:
		return nextChange
	case shown > wanted:
		return lastChange
	default:
		return moment
	}
}
