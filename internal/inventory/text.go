package inventory

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Soon is how many days before the end of support a database is marked.
const Soon = 365

// Urgency is "ended" or "soon", by the end of standard support; otherwise nothing.
func (d Database) Urgency() string {
	switch {
	case d.DaysLeft == nil || *d.DaysLeft > Soon:
		return ""
	case *d.DaysLeft < 0:
		return "ended"
	default:
		return "soon"
	}
}

// TimeLeft words the time until, or since, the end of standard support.
func (d Database) TimeLeft() string {
	switch {
	case d.DaysLeft == nil:
		return ""
	case *d.DaysLeft == 0:
		return "today"
	case *d.DaysLeft < 0:
		return count(-*d.DaysLeft, "day") + " ago"
	default:
		return "in " + count(*d.DaysLeft, "day")
	}
}

// Monthly words the charge; nothing if there is no estimate.
func (c Charge) Monthly() string {
	if c.VCPUs == 0 {
		return ""
	}
	return dollars(c.MonthlyUSD)
}

// TagList returns the tags as KEY=VALUE, in order.
func (d Database) TagList() []string {
	var tags []string
	for _, key := range slices.Sorted(maps.Keys(d.Tags)) {
		tags = append(tags, key+"="+d.Tags[key])
	}
	return tags
}

// Summary says how much is urgent, and what it costs.
func (r Report) Summary() string {
	databases, monthly := map[string]int{}, map[string]float64{}
	for _, d := range r.Databases {
		databases[d.Urgency()]++
		monthly[d.Urgency()] += d.Charge.MonthlyUSD
	}
	var summary strings.Builder
	fmt.Fprintf(&summary, "%s in %s.", count(len(r.Databases), "database"), strings.Join(r.Regions, ", "))
	for _, part := range [][2]string{{"ended", "Past standard support"}, {"soon", "Ending within a year"}} {
		if n, cost := databases[part[0]], monthly[part[0]]; cost > 0 {
			fmt.Fprintf(&summary, " %s: %d, at about %s a month of Extended Support.", part[1], n, dollars(cost))
		} else if n > 0 {
			fmt.Fprintf(&summary, " %s: %d.", part[1], n)
		}
	}
	return summary.String()
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

func dollars(amount float64) string {
	digits := strconv.FormatFloat(math.Round(amount), 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return "$" + digits
}
