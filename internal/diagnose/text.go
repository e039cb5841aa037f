package diagnose

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxKept is how much of a line a parser keeps.
const maxKept = 1024

// keep copies the start of a line out of the read buffer.
func keep(line []byte) string {
	return string(line[:min(len(line), maxKept)])
}

func hasPrefix(line []byte, prefixes ...string) bool {
	for _, p := range prefixes {
		if len(line) >= len(p) && line[0] == p[0] && string(line[:len(p)]) == p {
			return true
		}
	}
	return false
}

func hasSuffix(line []byte, suffix string) bool {
	return len(line) >= len(suffix) && string(line[len(line)-len(suffix):]) == suffix
}

func contains(line []byte, s string) bool {
	return bytes.Contains(line, []byte(s))
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(s, p) })
}

func trimIndent(line []byte) []byte {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	return line
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// startsWithDate reports whether the line begins like 2026-01-02.
func startsWithDate(line []byte) bool {
	return len(line) > 10 && isDigit(line[0]) && line[4] == '-' && line[7] == '-'
}

// squeeze turns each run of white space, line breaks included, into one space.
func squeeze(s string) string {
	return strings.Join(strings.Fields(s), " ")
}

// stripColour removes, in place, the colour codes that a log picks up on its way through a terminal.
func stripColour(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') < 0 {
		return line
	}
	out := line[:0]
	for i := 0; i < len(line); i++ {
		if hasPrefix(line[i:], "\x1b[") {
			end := i + 2
			for end < len(line) && (isDigit(line[end]) || line[end] == ';') {
				end++
			}
			if end < len(line) && line[end] == 'm' {
				i = end
				continue
			}
		}
		out = append(out, line[i])
	}
	return out
}

// isUnsafe reports whether a terminal would obey the rune rather than show it.
func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printable makes text from a log safe to show.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case isUnsafe(r):
			return -1
		default:
			return r
		}
	}, s)
}

// excerpt is printable text of at most about n bytes.
func excerpt(s string, n int) string {
	s = printable(s)
	if len(s) <= n {
		return s
	}
	for !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}
