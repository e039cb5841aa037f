package inventory

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"
)

//go:embed page.html
var page string

// WriteHTML writes one page that needs nothing else: a timeline of support dates, and a sortable table.
func (r Report) WriteHTML(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{"short": short}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, struct {
		Report
		Timeline timeline
	}{r, r.timeline()})
}

// short spells Aurora MySQL's versions as its users do, and as a request may: 3.05.2.
func short(version string) string {
	if _, aurora, ok := strings.Cut(version, ".mysql_aurora."); ok {
		return aurora
	}
	return version
}

// A timeline has a bar for each major in use. Its positions are percentages of its width.
type timeline struct {
	Today float64
	Years []year
	Bars  []bar
}

type year struct {
	Number int
	At     float64
}

type bar struct {
	// Database is the first on this major, which has the dates of them all.
	Database
	Count              int
	Standard, Extended float64
}

func (r Report) timeline() timeline {
	var t timeline
	first, last := r.GeneratedAt, r.GeneratedAt
	for _, d := range r.Databases {
		if d.SupportEnds.IsZero() {
			continue
		}
		i := slices.IndexFunc(t.Bars, func(b bar) bool { return b.Engine == d.Engine && b.Major == d.Major })
		if i < 0 {
			i, t.Bars = len(t.Bars), append(t.Bars, bar{Database: d})
		}
		t.Bars[i].Count++
		first = slices.MinFunc([]time.Time{first, d.SupportEnds.day}, time.Time.Compare)
		last = slices.MaxFunc([]time.Time{last, d.SupportEnds.day, d.ExtendedSupportEnds.day}, time.Time.Compare)
	}
	newYear := func(number int) time.Time { return time.Date(number, time.January, 1, 0, 0, 0, 0, time.UTC) }
	from, to := newYear(first.AddDate(0, -6, 0).Year()), newYear(last.Year()+1)
	at := func(when time.Time) float64 { return max(0, 100*when.Sub(from).Hours()/to.Sub(from).Hours()) }
	t.Today = at(r.GeneratedAt)
	for number := from.Year(); number < to.Year(); number++ {
		t.Years = append(t.Years, year{number, at(newYear(number))})
	}
	for i, b := range t.Bars {
		t.Bars[i].Standard, t.Bars[i].Extended = at(b.SupportEnds.day), max(0, at(b.ExtendedSupportEnds.day)-at(b.SupportEnds.day))
	}
	return t
}
