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

const (
	// maxWidth keeps lines readable on a wide terminal.
	maxWidth = 100
	// leastRoom is the narrowest column that is worth wrapping text into.
	leastRoom = 16
)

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

// steers reports whether a terminal would take r as an order rather than as text.
func steers(r rune) bool {
	return r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

// printable drops whatever could steer a terminal. Text comes from logs and from RDS.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' {
			return ' '
		} else if steers(r) {
			return -1
		}
		return r
	}, text)
}

// paint is the only way by which text reaches a screen.
func (s *Screen) paint(style lipgloss.Style, text string) string {
	text = printable(text)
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

// paragraph prints prose after a lead that has been painted. On a terminal it is wrapped between
// words, and its further lines begin under its first.
func (s *Screen) paragraph(lead string, style lipgloss.Style, text string) {
	columns, _ := s.size()
	room := min(columns, maxWidth) - lipgloss.Width(lead)
	line := ""
	for word := range strings.FieldsSeq(text) {
		if room >= leastRoom && line != "" && lipgloss.Width(line+word) >= room {
			s.print(lead, s.paint(style, strings.TrimSpace(line)))
			lead, line = strings.Repeat(" ", lipgloss.Width(lead)), ""
		}
		line += word + " "
	}
	if line != "" {
		s.print(lead, s.paint(style, strings.TrimSpace(line)))
	}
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

// JSON prints a document for programs. What could steer a terminal is escaped, and so is not lost.
func (s *Screen) JSON(document any) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if steers(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(s.w, safe.String())
	return err
}
