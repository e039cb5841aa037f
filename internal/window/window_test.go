package window_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/window"
)

const layout = "2006-01-02 15:04"

func TestNext(t *testing.T) {
	// All times are UTC. 2026-05-12 is a Tuesday.
	for name, tc := range map[string]struct{ window, now, opens, closes string }{
		"later this week":         {"sun:02:00-sun:04:00 UTC", "2026-05-12 09:00", "2026-05-17 02:00", "2026-05-17 04:00"},
		"open at its start":       {"tue:09:00-tue:10:00 UTC", "2026-05-12 09:00", "2026-05-12 09:00", "2026-05-12 10:00"},
		"closed at its end":       {"tue:08:00-tue:09:00 UTC", "2026-05-12 09:00", "2026-05-19 08:00", "2026-05-19 09:00"},
		"over the week's end":     {"sat:23:00-sun:01:00 UTC", "2026-05-17 00:30", "2026-05-16 23:00", "2026-05-17 01:00"},
		"daily":                   {"02:00-04:00 UTC", "2026-05-12 09:00", "2026-05-13 02:00", "2026-05-13 04:00"},
		"over the year's end":     {"23:00-01:00 UTC", "2027-01-01 00:30", "2026-12-31 23:00", "2027-01-01 01:00"},
		"another day in its zone": {"wed:02:00-wed:04:00 Pacific/Auckland", "2026-05-12 13:00", "2026-05-12 14:00", "2026-05-12 16:00"},
		"as people type it":       {" Sun:02:00 - SUN:04:00  america/new_york ", "2026-05-12 09:00", "2026-05-17 06:00", "2026-05-17 08:00"},
		"a name of its own case":  {"02:00-04:00 America/Port-au-Prince", "2026-01-12 00:00", "2026-01-12 07:00", "2026-01-12 09:00"},

		"its start skipped, in the west": {"02:00-04:00 America/New_York", "2026-03-08 00:00", "2026-03-08 07:00", "2026-03-08 08:00"},
		"its start skipped, in the east": {"02:30-04:00 Europe/Paris", "2026-03-29 00:00", "2026-03-29 01:00", "2026-03-29 02:00"},
		"its end skipped":                {"01:00-02:30 Europe/Paris", "2026-03-28 12:00", "2026-03-29 00:00", "2026-03-29 01:00"},
		"all of it skipped":              {"sun:02:00-sun:02:30 America/New_York", "2026-03-08 00:00", "2026-03-15 06:00", "2026-03-15 06:30"},
		"an hour repeated":               {"01:00-04:00 Europe/Paris", "2026-10-24 12:00", "2026-10-24 23:00", "2026-10-25 03:00"},
	} {
		t.Run(name, func(t *testing.T) {
			w, err := window.Parse(tc.window)
			if err != nil {
				t.Fatal(err)
			}
			now, _ := time.Parse(layout, tc.now)
			if opens, closes := w.Next(now); opens.UTC().Format(layout) != tc.opens || closes.UTC().Format(layout) != tc.closes {
				t.Errorf("got %v to %v, want %s to %s", opens.UTC(), closes.UTC(), tc.opens, tc.closes)
			}
		})
	}
}

var refusals = map[string]string{
	"":                            "is not a window",
	"sun:02:00-04:00 UTC":         "is not a window",
	"22:00-24:00 UTC":             "is not a window",
	"02:00-04:00 ../UTC":          "is not a window",
	"ſun:02:00-ſun:04:00 UTC":     "is not a window",
	"02:00-02:00 UTC":             "ends when it starts",
	"02:00-04:00":                 "no known time zone",
	"02:00-04:00 Local":           "no known time zone",
	"02:00-04:00 localtime":       "no known time zone",
	"02:00-04:00 Europe":          "no known time zone",
	"02:00-04:00 Europe/Atlantis": "no known time zone",
}

func TestParseRefuses(t *testing.T) {
	for text, want := range refusals {
		if _, err := window.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) gives %v, want %q", text, err, want)
		}
	}
}

func FuzzWindow(f *testing.F) {
	for text := range refusals {
		f.Add(text, uint32(0))
	}
	f.Add("sat:23:00-sun:02:30 America/New_York", uint32(1772928000))
	f.Add("00:00-00:30 Pacific/Apia", uint32(1325152800)) // which skipped a whole day
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		w, err := window.Parse(text)
		if err != nil {
			return
		}
		now := time.Unix(int64(seconds), 0)
		opens, closes := w.Next(now)
		if !closes.After(now) || !closes.After(opens) || opens.Sub(now) > 15*24*time.Hour {
			t.Fatalf("from %v it is open from %v to %v", now, opens, closes)
		}
		if again, _ := w.Next(opens); again.After(opens) {
			t.Fatalf("it is not open when it opens, at %v", opens)
		}
	})
}
