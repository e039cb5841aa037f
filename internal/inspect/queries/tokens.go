package queries

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Dialect is an engine's way of writing SQL.
type Dialect int

// The dialects.
const (
	PostgreSQL Dialect = iota
	MySQL
)

type kind int

const (
	space kind = iota // comments too, since they may hold values
	word
	quotedName
	literal
	parameter
	symbol
	// unclosed is a quote or a comment that runs to the end of the text.
	unclosed
)

type token struct {
	kind kind
	text string
}

func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, text) {
			return true
		}
	}
	return false
}

type rule struct {
	kind    kind
	pattern *regexp.Regexp
}

func starting(k kind, pattern string) rule {
	return rule{k, regexp.MustCompile(`^(?s:` + pattern + `)`)}
}

const number = `(?:0[xXbBoO][0-9a-fA-F_]+|(?:\d[\d_]*\.?[\d_]*|\.\d+)(?:[eE][-+]?\d+)?)`

var (
	rules = map[Dialect][]rule{
		PostgreSQL: {
			starting(space, `\s+|--[^\n]*`), starting(literal, `[eE]'(?:[^'\\]|\\.|'')*'|(?:[bBxXnN]|[uU]&)?'(?:[^']|'')*'|`+number),
			starting(quotedName, `"(?:[^"]|"")*"`), starting(parameter, `\$\d+`), starting(word, `[\pL_][\pL\pN_$]*`), starting(unclosed, `['"].*`),
		},
		MySQL: {
			starting(space, `\s+|--(?:[ \t\r][^\n]*|\n|$)|#[^\n]*|/\*.*?\*/`), starting(literal, `[bBxXnN]?'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*"|`+number),
			starting(quotedName, "`(?:[^`]|``)*`"), starting(parameter, `\?`), starting(word, `[\pL_$@][\pL\pN_$@]*`), starting(unclosed, "(?:['\"`]|/\\*).*"),
		},
	}
	dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN_]*)?\$`)
)

// next returns the token at the start of some SQL.
func (d Dialect) next(sql string) token {
	if tag := dollarQuote.FindString(sql); d == PostgreSQL && tag != "" {
		if end := strings.Index(sql[len(tag):], tag); end >= 0 {
			return token{literal, sql[:end+2*len(tag)]}
		}
		return token{unclosed, sql}
	}
	if d == PostgreSQL && strings.HasPrefix(sql, "/*") {
		return nestedComment(sql)
	}
	for _, r := range rules[d] {
		if text := r.pattern.FindString(sql); text != "" {
			return token{r.kind, text}
		}
	}
	return token{symbol, sql[:1]}
}

func nestedComment(sql string) token {
	for i, depth := 0, 0; i+1 < len(sql); i++ {
		switch sql[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			if i, depth = i+1, depth-1; depth == 0 {
				return token{space, sql[:i+1]}
			}
		}
	}
	return token{unclosed, sql}
}

func (d Dialect) tokens(sql string) (all []token) {
	for sql != "" {
		t := d.next(sql)
		all, sql = append(all, t), sql[len(t.text):]
	}
	return all
}

// Mask returns a statement on one line, without its comments, and with a question mark for each value.
func (d Dialect) Mask(sql string) string {
	var masked strings.Builder
	for _, t := range d.tokens(sql) {
		switch t.kind {
		case space:
			masked.WriteString(" ")
		case literal, parameter, unclosed:
			masked.WriteString("?")
		case word, quotedName, symbol:
			masked.WriteString(t.text)
		}
	}
	return strings.Join(strings.Fields(masked.String()), " ")
}

var (
	quotedInError = regexp.MustCompile("\"[^\"]*\"?|'[^']*'?")
	nameInError   = regexp.MustCompile(`[\pL\pN_$]+`)
	figure        = regexp.MustCompile(`\b\d[\w.:-]*`)
)

// MaskError returns a server's message about a statement, up to the first quotation that is not
// one of the statement's names. What a server quotes may be a value from the statement, or from a row.
func (d Dialect) MaskError(message, sql string) string {
	names := map[string]bool{"field": true, "list": true, "where": true, "clause": true}
	for _, name := range nameInError.FindAllString(strings.ToLower(d.Mask(sql)), -1) {
		names[name] = true
	}
	if _, near, found := strings.Cut(message, " to use near '"); found { // MySQL quotes the whole rest of the statement
		return fmt.Sprintf("there is an error in the syntax near '%.40s'", d.Mask(near[:max(strings.LastIndex(near, "'"), 0)]))
	}
	for _, at := range quotedInError.FindAllStringIndex(message, -1) {
		if slices.ContainsFunc(nameInError.FindAllString(strings.ToLower(message[at[0]:at[1]]), -1), func(name string) bool { return !names[name] }) {
			message = message[:at[0]] + "?"
			break
		}
	}
	for _, t := range d.tokens(sql) {
		if value := strings.Trim(t.text, `'"$`); t.kind == literal && len(value) > 2 && !names[strings.ToLower(value)] {
			message = strings.ReplaceAll(message, value, "?")
		}
	}
	return figure.ReplaceAllString(message, "?")
}
