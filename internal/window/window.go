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
	moment   = `(?:(` + strings.Join(weekdays, "|") + `):)?([01]\d|2[0-3]):([0-5]\d)`
	shape    = regexp.MustCompile(`(?i)^` + moment + `\s*-\s*` + moment + `(?:\s+([\w+/-]{1,64}))?$`)
)

// Parse reads "sun:02:00-sun:04:00 Europe/Paris", or "02:00-04:00 UTC" for every day.
func Parse(text string) (Window, error) {
	match := shape.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || (match[1] == "") != (match[4] == "") {
		return Window{}, fmt.Errorf(`%.80q is not a window: write "maintenance", "sun:02:00-sun:04:00 Europe/Paris", or "02:00-04:00 UTC" for every day`, text)
	}
	w := Window{start: minutes(match[1:4]), end: minutes(match[4:7]), days: 7}
	if match[1] == "" {
		w.days = 1
	}
	if w.start == w.end {
		return Window{}, fmt.Errorf("the window %q ends when it starts: give it some length", text)
	} else if w.end < w.start {
		w.end += w.days * minutesADay
	}
	zone := match[7]
	if strings.EqualFold(zone, "utc") {
		zone = "UTC"
	}
	var err error
	if w.zone, err = time.LoadLocation(zone); err != nil || zone == "" || zone == "Local" {
		return Window{}, fmt.Errorf(`the window %q names no known time zone: end it with one such as "UTC" or "Europe/Paris", in that letter case`, text)
	}
	return w, nil
}

func minutes(parts []string) int {
	hour, _ := strconv.Atoi(parts[1])
	minute, _ := strconv.Atoi(parts[2])
	return max(0, slices.Index(weekdays, strings.ToLower(parts[0])))*minutesADay + hour*60 + minute
}

// Next returns the opening that holds now, or else the next one. An opening that a change of the
// clocks leaves no length is passed over.
func (w Window) Next(now time.Time) (opens, closes time.Time) {
	local := now.In(w.zone)
	year, month, day := local.Date()
	day -= int(local.Weekday())%w.days + w.days
	for ; ; day += w.days {
		opens = time.Date(year, month, day, 0, w.start, 0, 0, w.zone)
		closes = time.Date(year, month, day, 0, w.end, 0, 0, w.zone)
		if closes.After(now) && closes.After(opens) {
			return opens, closes
		}
	}
}
