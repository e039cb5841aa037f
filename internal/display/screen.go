// Package display shows plans, progress and results to people.
package display

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

// maxWidth keeps lines readable on a wide terminal.
const maxWidth = 100

var (
	plain  = lipgloss.NewStyle()
	bold   = plain.Bold(true)
	faint  = plain.Faint(true)
	red    = bold.Foreground(lipgloss.Red)
	yellow = plain.Foreground(lipgloss.Yellow)
	green  = bold.Foreground(lipgloss.Green)
	cyan   = plain.Foreground(lipgloss.Cyan)
)

// A Screen is a stream that people read. Without a terminal, or with NO_COLOR, it gets plain lines.
type Screen struct {
	w io.Writer
	// styled allows colour and moving the cursor.
	styled bool
	// size returns the terminal's columns and rows; zeros without a terminal.
	size func() (int, int)
}

// NewScreen returns a screen that writes to w.
func NewScreen(w io.Writer) *Screen {
	s := &Screen{w: w, size: func() (int, int) { return 0, 0 }}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		s.styled = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		s.size = func() (int, int) {
			columns, rows, _ := term.GetSize(int(file.Fd()))
			return columns, rows
		}
	}
	return s
}

// paint is the only way by which text reaches a screen. Text comes from logs and from RDS, so
// anything in it that could steer a terminal is dropped.
func (s *Screen) paint(style lipgloss.Style, text string) string {
	text = strings.Map(func(r rune) rune {
		if r == '\t' {
			return ' '
		} else if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, text)
	if !s.styled || text == "" {
		return text
	}
	return style.Render(text)
}

func (s *Screen) print(parts ...string) {
	fmt.Fprintln(s.w, strings.TrimRight(strings.Join(parts, ""), " "))
}

// block prints text with every line indented and none broken, so that commands can be copied.
func (s *Screen) block(indent string, style lipgloss.Style, text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		s.print(indent, s.paint(style, strings.TrimSuffix(line, "\n")))
	}
}

// paragraph prints prose, wrapped between words to fit a terminal.
func (s *Screen) paragraph(indent string, style lipgloss.Style, text string) {
	columns, _ := s.size()
	line := ""
	for word := range strings.FieldsSeq(text) {
		if columns > 0 && line != "" && lipgloss.Width(indent+line+word) >= min(columns, maxWidth) {
			s.block(indent, style, line)
			line = ""
		}
		line += word + " "
	}
	s.block(indent, style, line)
}

// Line prints text as it is.
func (s *Screen) Line(text string) { s.print(s.paint(plain, text)) }

// Aside prints a remark that stands apart from what follows.
func (s *Screen) Aside(text string) {
	s.paragraph("", faint, text)
	s.print()
}

// Entry prints one item of a list.
func (s *Screen) Entry(title, text string) {
	s.print(s.paint(bold, title))
	s.paragraph("  ", plain, text)
}

// Prompt asks a question, and leaves the cursor after it.
func (s *Screen) Prompt(question string) { fmt.Fprint(s.w, s.paint(bold, question)) }

// Error prints why a command could not do its work.
func (s *Screen) Error(err error) {
	first, rest, _ := strings.Cut(err.Error(), "\n")
	s.print(s.paint(red, "stepup:"), " ", s.paint(plain, first))
	s.block("        ", plain, rest)
}

// JSON prints a document for programs.
func (s *Screen) JSON(document any) error {
	encoder := json.NewEncoder(s.w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// A cell is a text with its style.
type cell struct {
	style lipgloss.Style
	text  string
}

// table lays rows out in columns, and returns the lines.
func (s *Screen) table(indent string, rows [][]cell) []string {
	var widths []int
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], lipgloss.Width(c.text))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		line := indent
		for i, c := range row {
			if widths[i] > 0 {
				line += s.paint(c.style, c.text) + strings.Repeat(" ", widths[i]-lipgloss.Width(c.text)+2)
			}
		}
		lines[n] = strings.TrimRight(line, " ")
	}
	return lines
}

func (s *Screen) printTable(indent string, rows [][]cell) {
	for _, line := range s.table(indent, rows) {
		s.print(line)
	}
}
