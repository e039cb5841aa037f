package display

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/stepup-rds/stepup/internal/inventory"
)

// Inventory prints a row for each database, and then what the figures rest on.
func (s *Screen) Inventory(r inventory.Report) {
	if len(r.Databases) == 0 {
		s.paragraph("", plain, r.Summary())
		return
	}
	var head []cell
	for _, title := range []string{"DATABASE", "ACCOUNT", "REGION", "KIND", "MEMBERS", "ENGINE", "VERSION", "NEWEST MINOR", "NEXT MAJOR", "SUPPORT ENDS", "A MONTH", "QUEUED"} {
		head = append(head, cell{faint, title})
	}
	rows := [][]cell{head}
	for _, d := range r.Databases {
		urgency := map[string]lipgloss.Style{"ended": red, "soon": yellow, "": plain}[d.Urgency()]
		minor, charge := cell{faint, cmp.Or(d.NewestMinor, "-")}, cell{faint, cmp.Or(d.Charge.Monthly(), "-")}
		if d.Behind() {
			minor.style = plain
		}
		if d.Charge.Charged {
			charge = cell{red, charge.text + " now"}
		}
		rows = append(rows, []cell{
			{bold, d.Database}, {faint, d.Account}, {faint, d.Region}, {plain, string(d.Kind)}, {plain, strconv.Itoa(len(d.Members))}, {plain, d.Engine}, {plain, d.Version},
			minor, {plain, cmp.Or(d.NextMajor, "-")}, {urgency, cmp.Or(d.SupportEnds.String(), "-")}, charge, {yellow, strings.Join(d.Queued, "; ")},
		})
	}
	if !slices.ContainsFunc(r.Databases, func(d inventory.Database) bool { return d.Account != r.Databases[0].Account }) {
		for _, row := range rows {
			row[1].text = ""
		}
	}
	for _, line := range s.table("", rows) {
		s.print(line)
	}
	s.print()
	s.paragraph("", bold, r.Summary())
	for _, d := range r.Databases {
		for _, note := range d.Notes {
			s.paragraph("", plain, d.Database+": "+note)
		}
	}
	s.print()
	s.paragraph("", faint, strings.Join(r.Assumptions, " "))
}
