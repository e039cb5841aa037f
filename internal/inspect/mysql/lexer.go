package mysql

import (
	"slices"
	"strings"
)

type tokenKind int

const (
	// A word is a keyword, a number, or a name that could be taken for a keyword.
	word tokenKind = iota
	// A name cannot be: it is in quotes, next to a dot, or a variable's.
	name
	literal
	symbol
)

type token struct {
	kind tokenKind
	// text is without quotes and escapes, and a word's is in capitals.
	text string
}

// A statement is SQL without its comments.
type statement []token

// is reports whether the token at i is one of the words or symbols. Past either end there are none.
func (s statement) is(i int, texts ...string) bool {
	return i >= 0 && i < len(s) && (s[i].kind == word || s[i].kind == symbol) && slices.Contains(texts, s[i].text)
}

// follows reports whether the token at i is the value of an option, with or without an equals sign.
func (s statement) follows(i int, option string) bool {
	return s.is(i-1, option) || s.is(i-1, "=") && s.is(i-2, option)
}

// lex splits SQL as a server in the given sql_mode would.
func lex(sql, mode string) statement {
	var tokens statement
	for i := 0; i < len(sql); {
		rest, length := sql[i:], 1
		switch c := rest[0]; {
		case c <= ' ':
		case strings.HasPrefix(rest, "/*!"): // the server runs what such a comment holds
			length = len(rest) - len(strings.TrimLeft(rest[3:], "0123456789"))
		case strings.HasPrefix(rest, "/*"):
			length = 2 + through(rest[2:], "*/")
		case c == '#', strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' '):
			length = through(rest, "\n")
		case c == '\'', c == '"', c == '`':
			t := token{kind: literal}
			if c == '`' || c == '"' && strings.Contains(mode, "ANSI_QUOTES") {
				t.kind = name
			}
			t.text, length = unquote(rest, t.kind == literal && !strings.Contains(mode, "NO_BACKSLASH_ESCAPES"))
			tokens = append(tokens, t)
		case isWordByte(c):
			for length < len(rest) && isWordByte(rest[length]) {
				length++
			}
			t := token{word, strings.ToUpper(rest[:length])}
			qualifies := length+1 < len(rest) && rest[length] == '.' && isWordByte(rest[length+1])
			if qualifies || i > 0 && (sql[i-1] == '.' || sql[i-1] == '@') {
				t = token{name, rest[:length]}
			}
			tokens = append(tokens, t)
		default:
			tokens = append(tokens, token{symbol, rest[:1]})
		}
		i += length
	}
	return tokens
}

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// through returns the length of s up to and including end, or all of it.
func through(s, end string) int {
	if i := strings.Index(s, end); i >= 0 {
		return i + len(end)
	}
	return len(s)
}

// unquote returns what the quotes at the start of s hold, and how much of s they take.
func unquote(s string, backslashEscapes bool) (text string, length int) {
	var held []byte
	for i := 1; i < len(s); i++ {
		switch more := i+1 < len(s); {
		case more && (s[i] == '\\' && backslashEscapes || s[i] == s[0] && s[i+1] == s[0]):
			i++
		case s[i] == s[0]:
			return string(held), i + 1
		}
		held = append(held, s[i])
	}
	return string(held), len(s)
}
