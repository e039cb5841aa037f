package queries

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// pg_stat_statements puts a parameter wherever there was a constant, also where SQL allows none.

var (
	prepared     = regexp.MustCompile(`(?is)^\s*prepare\s+\S+?(?:\s*\(.*?\))?\s+as\s+`)
	typedLiteral = regexp.MustCompile(`(?i)\b(interval|date|time(?:stamp)?(?:tz| with(?:out)? time zone)?|uuid|jsonb?|text|numeric|inet|boolean)\s+(\$\d+)(?:\s+(?:year|month|day|hour|minute|second)\b)?`)
	extraction   = regexp.MustCompile(`(?i)\bextract\s*\(\s*(\$\d+)\s+from\s`)
)

// WithoutPrepare returns the statement that an SQL PREPARE has prepared.
func WithoutPrepare(sql string) string { return prepared.ReplaceAllString(sql, "") }

// AllowParameters rewrites the forms in which PostgreSQL's grammar takes only a constant.
func AllowParameters(sql string) string {
	return extraction.ReplaceAllString(typedLiteral.ReplaceAllString(sql, "${2}::${1}"), "date_part(${1}, ")
}

// ReplaceParameters gives each parameter the text that replace returns for its number, its place in bytes, and the SQL before it.
func ReplaceParameters(sql string, replace func(number, at int, before string) string) string {
	var out strings.Builder
	at := 0
	for _, t := range PostgreSQL.tokens(sql) {
		if text := t.text; t.kind == parameter {
			number, _ := strconv.Atoi(text[1:])
			out.WriteString(replace(number, at, sql[:at]))
		} else {
			out.WriteString(text)
		}
		at += len(t.text)
	}
	return out.String()
}

var operand = regexp.MustCompile(`[\w."]+\W*$`)

// ShareParameters makes an expression that is repeated, as in GROUP BY, the same each time. The
// statistics replace the constants of its first appearance, and may leave those of the second.
func ShareParameters(sql string) string {
	keyAfter := func(before string) string {
		return strings.ToLower(strings.Join(strings.Fields(operand.FindString(before)), ""))
	}
	constants, at := map[string]string{}, 0
	for _, t := range PostgreSQL.tokens(sql) {
		if t.kind == literal {
			constants[keyAfter(sql[:at])] = t.text
		}
		at += len(t.text)
	}
	var keys []string
	return ReplaceParameters(sql, func(number, _ int, before string) string {
		key := cmp.Or(keyAfter(before), strconv.Itoa(number))
		if constant, left := constants[key]; left {
			return constant
		} else if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
		return fmt.Sprint("$", 1+slices.Index(keys, key))
	})
}
