package mysql

import (
	"slices"
	"testing"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

func TestFlaws(t *testing.T) {
	hop := catalog.Hop{From: mysql57, To: mysql80}
	reserved := catalog.MySQL.Removed(catalog.Identifier, hop)
	for _, c := range []struct {
		sql, mode string
		want      flawKind
	}{
		{sql: "SELECT a AS Rank FROM t", want: reservedWord},
		{sql: "SELECT /*!50003 rank */ FROM t", want: reservedWord},
		{sql: "DECLARE row int", want: reservedWord},
		{sql: `SELECT 'a\', rank`, mode: "NO_BACKSLASH_ESCAPES", want: reservedWord},
		{sql: `SELECT "a\", rank`, mode: "ANSI_QUOTES", want: reservedWord},
		{sql: "SELECT 1--rank", want: reservedWord},
		{sql: "SELECT t.rank, rank.a, `rank`, @rank, 'it''s \\' rank', rankée /* rank */ # rank\n -- rank"},
		{sql: "CREATE DEFINER=`a`@`%` FUNCTION f() RETURNS int RETURN ROW(1, 2) = ROW(1, 2)"},
		{sql: "SELECT a FROM t GROUP BY f(a, b), c DESC", want: groupByDirection},
		{sql: "SELECT (SELECT a FROM t GROUP BY a), b FROM u GROUP BY (SELECT 1 ORDER BY 1 DESC) ORDER BY b DESC"},
		{sql: "SELECT SQL_CACHE a FROM t", want: queryCache},
		{sql: "SELECT SQL_NO_CACHE a FROM t"},
		{sql: "SELECT a FROM .t", want: removedSyntax},
		{sql: "SET a = PASSWORD('x')", want: removedFunction},
		{sql: "INSERT INTO area (x, password) VALUES (ST_X(p), my.distance(1))"},
		{sql: "SELECT 'never closed"},
	} {
		var got, want []flawKind
		for _, f := range lex(c.sql, c.mode).flaws(hop, reserved) {
			got = append(got, f.kind)
		}
		if c.want != "" {
			want = append(want, c.want)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: flaws = %v, want %v", c.sql, got, want)
		}
	}
}
