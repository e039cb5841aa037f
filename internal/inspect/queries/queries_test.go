package queries

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestSplit(t *testing.T) {
	for _, tc := range []struct {
		dialect Dialect
		file    string
		want    []string
		err     string
	}{
		{PostgreSQL, "-- a; b\r\nSELECT ';' /* ; /* ; */ ; */;\r\n\r\nSELECT $x$;$x$", []string{"SELECT ';' /* ; /* ; */ ; */", "SELECT $x$;$x$"}, ""},
		{PostgreSQL, "\\timing on\n\\connect shop\nSELECT E'\\';' \\g\nSELECT 2;;", []string{`shop: SELECT E'\';'`, "shop: SELECT 2"}, ""},
		{MySQL, "USE `shop`;\n# a;\nSELECT \"\\\";\", `;`;\nDELIMITER //\nSELECT 2 //", []string{"shop: SELECT \"\\\";\", `;`", "shop: SELECT 2"}, ""},
		{PostgreSQL, "SELECT 1;\nSELECT 'cut", nil, "line 2 has a quotation"},
		{MySQL, "SELECT count(1", nil, "line 1 has a parenthesis"},
		{PostgreSQL, "-- nothing\nBEGIN;", nil, "no query"},
		{PostgreSQL, "S\x00E\x00", nil, "NUL"},
	} {
		statements, err := tc.dialect.Split(tc.file)
		var got []string
		for _, s := range statements {
			got = append(got, strings.TrimPrefix(s.Database+": "+s.Text, ": "))
		}
		if diff := cmp.Diff(tc.want, got); diff != "" || (err == nil) != (tc.err == "") || err != nil && !strings.Contains(err.Error(), tc.err) {
			t.Errorf("%q: %v\n%s", tc.file, err, diff)
		}
	}
}

func TestNoValueSurvivesMasking(t *testing.T) {
	for _, tc := range []struct {
		dialect            Dialect
		sql, message, want string
	}{
		{PostgreSQL, "SELECT t1.a FROM t1 WHERE b = 'it''s' AND c > -1.5e3 -- secret", `column t1.a does not exist`, "SELECT t1.a FROM t1 WHERE b = ? AND c > -? | column t1.a does not exist"},
		{PostgreSQL, "SELECT a::int FROM t", `invalid input syntax for type integer: "a secret"`, "SELECT a::int FROM t | invalid input syntax for type integer: ?"},
		{PostgreSQL, "SELECT a::int FROM t", `invalid input syntax: "secret.a"`, "SELECT a::int FROM t | invalid input syntax: ?"},
		{PostgreSQL, `SELECT "B" FROM t LIMIT $1`, `column "B" does not exist, 4711 times`, `SELECT "B" FROM t LIMIT ? | column "B" does not exist, ? times`},
		{MySQL, `SELECT rank FROM t WHERE a = "secret" OR b = 0xFF`, `You have an error; the right syntax to use near 'FROM t WHERE a = "secr' at line 1`,
			"SELECT rank FROM t WHERE a = ? OR b = ? | there is an error in the syntax near 'FROM t WHERE a = ?'"},
		{MySQL, "SELECT a FROM t", "Unknown column 'a' in 'field list'", "SELECT a FROM t | Unknown column 'a' in 'field list'"},
	} {
		if got := tc.dialect.Mask(tc.sql) + " | " + tc.dialect.MaskError(tc.message, tc.sql); got != tc.want {
			t.Errorf("got  %s\nwant %s", got, tc.want)
		}
	}
}

func TestAnIDDoesNotDependOnValues(t *testing.T) {
	id := func(sql string) string { return Statement{Text: sql}.ID() }
	if id("select a from t where b=$1") != id("SELECT a\nFROM t WHERE b = 'x'") || id("SELECT a FROM t") == id("SELECT b FROM t") {
		t.Error("ids should differ by a statement's form, and by nothing else")
	}
}

func TestJudge(t *testing.T) {
	ran := func(plan string, ms float64, work int64) Reading {
		return Reading{Plan: plan, Values: "v", Milliseconds: ms, Work: work}
	}
	failed, failedToRun := Reading{Refusal: "no"}, Reading{Plan: "a", Refusal: "no", RefusedToRun: true}
	for name, tc := range map[string]struct {
		guessed       bool
		before, after Reading
		want          api.Code
	}{
		"fails after":                        {false, Reading{Plan: "a"}, failed, api.QueryBreaks},
		"fails on both":                      {false, failed, failed, ""},
		"fails to run on both":               {false, failedToRun, Reading{Plan: "a"}, ""},
		"plans, and fails to run":            {true, ran("a", 1, 1), failedToRun, api.QueryBreaks},
		"fails on our values, on green only": {true, Reading{Plan: "a"}, failedToRun, ""},
		"lacks a privilege after":            {false, Reading{Plan: "a"}, Reading{Refusal: "no", Unsure: true}, ""},
		"slower, with more work":             {false, ran("a", 10, 10), ran("b", 60, 900), api.QuerySlower},
		"slower, with the same work":         {false, ran("a", 10, 10), ran("a", 60, 10), ""},
		"more work, and no slower":           {false, ran("a", 14, 213), ran("b", 10, 2204), api.QueryPlanChanged},
		"slower by very little":              {false, ran("a", 0.1, 1), ran("a", 2, 9), ""},
		"timed out":                          {false, ran("a", 10, 10), Reading{Plan: "a", Values: "v", Milliseconds: 30_000, TimedOut: true}, api.QuerySlower},
		"measured on one side":               {false, Reading{Plan: "a"}, ran("b", 900, 900), api.QueryPlanChanged},
		"slower for want of statistics":      {false, ran("a", 2, 51), Reading{Plan: "b", Values: "v", Milliseconds: 2078, Work: 9999, Unanalyzed: true}, ""},
	} {
		s := Statement{Text: "SELECT 1", Guessed: tc.guessed}
		if got, _ := finding(s, judge(s, tc.before, tc.after), api.Queries{}, ""); got.Code != tc.want {
			t.Errorf("%s: got %q, want %q", name, got.Code, tc.want)
		}
	}
}

func TestTheRequestSetsTheSeverity(t *testing.T) {
	s := Statement{Text: "SELECT 1"}
	slower := verdict{Slower: true, Before: Reading{Milliseconds: 10}, After: Reading{Milliseconds: 60}}
	for _, tc := range []struct {
		verdict verdict
		options api.Queries
		want    api.Severity
	}{
		{verdict{Breaks: true}, api.Queries{}, api.Blocker},
		{verdict{Breaks: true}, api.Queries{AcceptBroken: []string{s.ID()}}, api.Warning},
		{slower, api.Queries{MaxSlowdown: 7}, api.Warning},
		{slower, api.Queries{MaxSlowdown: 5}, api.Blocker},
	} {
		if got, _ := finding(s, tc.verdict, tc.options, ""); got.Severity != tc.want {
			t.Errorf("%+v with %+v is a %s, want %s", tc.verdict, tc.options, got.Severity, tc.want)
		}
	}
	if !new(Comparison).Findings([]Statement{s}, api.Queries{}).Blocked() {
		t.Error("having checked nothing should block")
	}
}

func TestNormalizedFormsAreMadePlannable(t *testing.T) {
	for stored, want := range map[string]string{
		"SELECT now() - interval $1, extract($2 FROM at)":    "SELECT now() - $1::interval, date_part($2, at)",
		"SELECT a / $1 FROM t WHERE b = $2 GROUP BY a / 100": "SELECT a / 100 FROM t WHERE b = $1 GROUP BY a / 100",
		"SELECT a / $1 FROM t GROUP BY a / $2":               "SELECT a / $1 FROM t GROUP BY a / $1",
		"PREPARE q (int) AS SELECT $1":                       "SELECT $1",
	} {
		if got := ShareParameters(AllowParameters(WithoutPrepare(stored))); got != want {
			t.Errorf("%s became %s", stored, got)
		}
	}
}
