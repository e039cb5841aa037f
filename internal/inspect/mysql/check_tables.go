package mysql

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
)

const maxEnumElement = 255

func (in *inspection) checkEnums(ctx context.Context) error {
	if !in.Crosses(mysql80) {
		return nil
	}
	columns, err := in.query(ctx, `
		SELECT table_schema, table_name, column_name, column_type
		FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE data_type IN ('enum', 'set') AND character_maximum_length > 255 AND table_type = 'BASE TABLE'`)
	for _, c := range columns {
		if slices.ContainsFunc(lex(c[3], ""), func(t token) bool { return utf8.RuneCountInString(t.text) > maxEnumElement }) {
			in.Add(api.Blocker, "enum-element-too-long", object(c[0], c[1], c[0]+"."+c[1]+": "+c[2]), object(c[0], c[2], ""))
		}
	}
	return err
}

// checkComments finds bytes that 5.7 stored unchecked, and that the new dictionary refuses.
func (in *inspection) checkComments(ctx context.Context) error {
	if !in.Crosses(mysql80) {
		return nil
	}
	// information_schema mends the text that it shows, so it only tells which tables to look at.
	tables, err := in.query(ctx, `
		SELECT table_schema, table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE' AND table_comment <> '' AND engine IS NOT NULL AND table_schema NOT IN `+system+`
		UNION SELECT table_schema, table_name FROM information_schema.columns WHERE column_comment <> '' AND table_schema NOT IN `+system+`
		UNION SELECT table_schema, table_name FROM information_schema.statistics WHERE index_comment <> ''`)
	if err != nil || len(tables) == 0 {
		return err
	}
	if _, err := in.conn.ExecContext(ctx, "SET SESSION character_set_results = binary"); err != nil {
		return err
	}
	for _, t := range tables {
		tokens, err := in.showCreateTable(ctx, t[0], t[1])
		if err != nil {
			return err
		}
		for i, comment := range tokens {
			if comment.kind == literal && tokens.follows(i, "COMMENT") && !isUTF8MB3(comment.text) {
				in.Add(api.Blocker, "invalid-utf8-text", object(t[0], t[1], t[0]+"."+t[1]+": "+strconv.QuoteToASCII(comment.text)))
			}
		}
	}
	_, err = in.conn.ExecContext(ctx, "SET SESSION character_set_results = utf8mb4")
	return err
}

func isUTF8MB3(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF })
}

// showCreateTable returns a table's definition, or nothing, with a warning, if the server refuses.
func (in *inspection) showCreateTable(ctx context.Context, schema, table string) (statement, error) {
	rows, err := in.query(ctx, "SHOW CREATE TABLE "+quoted(schema, table))
	if err != nil {
		return nil, in.tolerate(schema+"."+table, err)
	}
	return lex(rows[0][1], ""), nil
}

func (in *inspection) checkOldTemporals(ctx context.Context) error {
	if !in.Crosses(mysql80) {
		return nil
	}
	if _, err := in.conn.ExecContext(ctx, "SET SESSION show_old_temporals = ON"); err != nil {
		return err
	}
	return in.apply(ctx, rule{code: "old-temporal-types", severity: api.Blocker, query: `
		SELECT table_schema, table_name, column_name FROM information_schema.columns WHERE column_type LIKE '%5.5 binary format%'`})
}

// checkPartitionKeys finds KEY partitioning on a column of which the primary key holds a prefix.
func (in *inspection) checkPartitionKeys(ctx context.Context) error {
	if !in.Crosses(mysql84) {
		return nil
	}
	prefixes, err := in.query(ctx, `
		SELECT DISTINCT p.table_schema, p.table_name, s.column_name,
			IF(partition_method LIKE '%KEY', partition_expression, subpartition_expression)
		FROM information_schema.partitions p
		JOIN information_schema.statistics s ON s.table_schema = p.table_schema AND s.table_name = p.table_name
		WHERE (partition_method LIKE '%KEY' OR subpartition_method LIKE '%KEY') AND index_name = 'PRIMARY' AND sub_part IS NOT NULL`)
	for _, p := range prefixes {
		// Without a list of columns, the key is the primary key.
		key := lex(p[3], "")
		if len(key) == 0 || slices.ContainsFunc(key, func(t token) bool { return strings.EqualFold(t.text, p[2]) }) {
			in.Add(api.Blocker, "partition-prefix-key", diagnose.Object{Path: p[:3]})
		}
	}
	return err
}
