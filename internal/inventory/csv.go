package inventory

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// WriteCSV writes a row for each database.
func (r Report) WriteCSV(w io.Writer) error {
	rows := [][]string{{
		"database", "account", "region", "kind", "engine", "version", "members", "newest_minor", "next_major", "queued",
		"standard_support_ends", "days_left", "vcpus", "extended_support_usd_a_month", "charged_now", "notes", "tags", "arn",
	}}
	for _, d := range r.Databases {
		var members []string
		for _, m := range d.Members {
			members = append(members, m.ID+" ("+m.Region+")")
		}
		var daysLeft, vCPUs, monthly string
		if d.DaysLeft != nil {
			daysLeft = strconv.Itoa(*d.DaysLeft)
		}
		if d.Charge.VCPUs > 0 {
			vCPUs, monthly = strconv.Itoa(d.Charge.VCPUs), fmt.Sprintf("%.2f", d.Charge.MonthlyUSD)
		}
		rows = append(rows, []string{
			text(d.Database), text(d.Account), text(d.Region), text(string(d.Kind)), text(d.Engine), text(d.Version), text(members...),
			text(d.NewestMinor), text(d.NextMajor), text(d.Queued...), d.SupportEnds.String(), daysLeft, vCPUs, monthly,
			strconv.FormatBool(d.Charge.Charged), text(d.Notes...), text(d.TagList()...), text(d.ARN),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// text makes one cell of other people's words. A spreadsheet runs a cell that begins like a formula,
// so that gets an apostrophe; so does each later item, for one that splits cells at semicolons.
func text(items ...string) string {
	parts := strings.Split(strings.Join(strings.Fields(strings.Join(items, "; ")), " "), ";")
	for i, part := range parts {
		if bare := strings.TrimLeft(part, ` "`); bare != "" && strings.ContainsRune("=+-@", rune(bare[0])) {
			parts[i] = part[:len(part)-len(bare)] + "'" + bare
		}
	}
	return strings.Join(parts, ";")
}
