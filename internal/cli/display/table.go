package display

import (
	"strings"

	"charm.land/lipgloss/v2"
)

// A cell is a text with its style.
type cell struct {
	style lipgloss.Style
	text  string
}

// table lays rows out in columns, and returns the lines.
func (s *Screen) table(indent string, rows [][]cell) []string {
	widths := columnWidths(rows)
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = strings.TrimRight(indent+s.pad(row, widths), " ")
	}
	return lines
}

// printTable prints rows whose last column is prose, which is wrapped to fit a terminal.
func (s *Screen) printTable(rows [][]cell) {
	widths := columnWidths(rows)
	for _, row := range rows {
		last := len(row) - 1
		s.paragraph("  "+s.pad(row[:last], widths), row[last].style, row[last].text)
	}
}

func columnWidths(rows [][]cell) []int {
	var widths []int
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], lipgloss.Width(printable(c.text)))
		}
	}
	return widths
}

// pad paints cells, each with room after it. A column that is empty throughout takes none.
func (s *Screen) pad(cells []cell, widths []int) string {
	var line strings.Builder
	for i, c := range cells {
		if widths[i] > 0 {
			line.WriteString(s.paint(c.style, c.text) + strings.Repeat(" ", widths[i]-lipgloss.Width(printable(c.text))+2))
		}
	}
	return line.String()
}
