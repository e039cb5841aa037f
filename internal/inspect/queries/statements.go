// Package queries finds the statements that an upgrade breaks or slows. It reads and masks them, and
// judges what two servers make of each. No value from a statement or a row is in anything that it returns.
package queries

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Statement is one of the application's. Its texts hold values, and never leave the process.
type Statement struct {
	Dialect
	// Database is empty for the one that the connection names.
	Database string
	Text     string
	// Milliseconds is the time that production has spent on it. It is zero for one of the user's own.
	Milliseconds float64
	// Unread says why the server gives no usable text.
	Unread string

	// Plannable is Text in a form that the server can prepare, and Runnable that with values, if there are any.
	Plannable, Runnable string
	// Guessed is set if those values are not ones that the application has sent.
	Guessed bool
}

// ID is the same for a statement whatever its values, spacing and letter case.
func (s Statement) ID() string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.ToLower(strings.ReplaceAll(s.Mask(s.Text), " ", "")))))
}

func (s Statement) words() (words []string) {
	for _, t := range s.tokens(s.Text) {
		if t.kind == word || t.kind == quotedName {
			words = append(words, strings.ToLower(strings.Trim(t.text, "`\"")))
		}
	}
	return words
}

// Verb is the statement's first word, in lower case.
func (s Statement) Verb() string { return append(s.words(), "")[0] }

// IsQuery reports whether it reads or changes rows, rather than a transaction, a session or the schema.
func (s Statement) IsQuery() bool {
	return slices.Contains([]string{"select", "with", "values", "table", "show", "insert", "update", "delete", "merge", "replace"}, s.Verb())
}

// acts matches the words of a statement that does more than read, even in a read-only transaction.
var acts = regexp.MustCompile(`^(insert|update|delete|merge|into|nextval|setval|set_config|(pg_)?sleep.*|get_lock|dblink.*|lambda_.*|aws_.*|lo_.*|pg_(try_)?advisory.*|` +
	`pg_(terminate|cancel|notify|reload|switch|create|drop|logical|replication_(slot_advance|origin_[a-rt-z])|stat_reset|stat_statements_reset).*)$`)

// OnlyReads reports whether the statement may be run.
func (s Statement) OnlyReads() bool {
	return s.IsQuery() && s.Verb() != "replace" && !slices.ContainsFunc(s.words(), acts.MatchString)
}

// HasParameters reports whether some SQL needs values before it can be run.
func (d Dialect) HasParameters(sql string) bool {
	return slices.ContainsFunc(d.tokens(sql), func(t token) bool { return t.kind == parameter })
}

var (
	// clientCommand is a line for psql or mysql, and not for the server.
	clientCommand = regexp.MustCompile("(?i)^(?:(?:\\\\c(?:onnect)?|use)[ \\t]+[\"`]?([^\\n;\"`]+?)[\"`]?[ \\t\\r]*(?:;|\\n|$)|delimiter[ \\t]+(\\S+)|\\\\[^\\n]*)")
	psqlEnd       = regexp.MustCompile(`^\\[gG]\b`)
)

// Split reads a file of SQL as people save it: with comments, and with the client's commands to change the database.
func (d Dialect) Split(sql string) (statements []Statement, _ error) {
	if strings.ContainsRune(sql, 0) {
		return nil, errors.New("it holds a NUL character: save it as UTF-8, or as UTF-16 with a byte order mark")
	}
	sql = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(sql)
	database, delimiter, start, depth := "", ";", -1, 0
	cutOff := func(what string) error {
		return fmt.Errorf("the statement on line %d has %s, so the file may be cut off: complete it or remove it", 1+strings.Count(sql[:start], "\n"), what)
	}
	for at := 0; at < len(sql) || start >= 0; {
		rest := sql[at:]
		if end := psqlEnd.FindString(rest); rest == "" || end != "" || strings.HasPrefix(rest, delimiter) {
			if depth > 0 {
				return nil, cutOff("a parenthesis that is never closed")
			} else if start >= 0 {
				statements = append(statements, Statement{Dialect: d, Database: database, Text: strings.TrimSpace(sql[start:at])})
			}
			at, start, depth = min(at+max(len(end), len(delimiter)), len(sql)), -1, 0
			continue
		}
		if start < 0 {
			if command := clientCommand.FindStringSubmatch(rest); command != nil {
				database, delimiter, at = cmp.Or(command[1], database), cmp.Or(command[2], delimiter), at+len(command[0])
				continue
			}
		}
		t := d.next(rest)
		if start < 0 && t.kind != space {
			start = at
		}
		switch {
		case t.kind == unclosed:
			return nil, cutOff("a quotation or a comment that is never closed")
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		}
		at += len(t.text)
	}
	if !slices.ContainsFunc(statements, Statement.IsQuery) {
		return nil, errors.New("it holds no query: write statements such as SELECT or UPDATE, each ending with a semicolon")
	}
	return statements, nil
}
