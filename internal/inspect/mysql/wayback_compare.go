package mysql

import (
	"context"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect/checksum"
)

// schemaQueries describe each object by its schema and a line that 5.7, 8.0 and 8.4 word alike.
var schemaQueries = []string{
	"SELECT schema_name, 'database', '' FROM information_schema.schemata WHERE schema_name" + ofUsers,
	"SELECT table_schema, 'table', table_name, table_type, engine FROM information_schema.tables WHERE table_schema" + ofUsers,
	"SELECT table_schema, 'column', table_name, column_name, ordinal_position, column_type, is_nullable FROM information_schema.columns " +
		"WHERE (table_schema, table_name) NOT IN (SELECT table_schema, table_name FROM information_schema.views) AND table_schema" + ofUsers,
	"SELECT table_schema, 'index', table_name, index_name, seq_in_index, column_name, non_unique FROM information_schema.statistics WHERE table_schema" + ofUsers,
	"SELECT routine_schema, 'routine', routine_name, routine_type FROM information_schema.routines WHERE routine_schema" + ofUsers,
	"SELECT trigger_schema, 'trigger', trigger_name, event_object_table FROM information_schema.triggers WHERE trigger_schema" + ofUsers,
	"SELECT event_schema, 'event', event_name FROM information_schema.events WHERE event_schema" + ofUsers,
}

// displayWidth is in 5.7's names of types, and not in 8.0's.
var displayWidth = regexp.MustCompile(`(int|year)\(\d+\)`)

func schemaLine(row []string) string {
	line := fmt.Sprintf("%s %s.%s", row[1], row[0], strings.Join(row[2:], " "))
	return strings.TrimRight(strings.ReplaceAll(displayWidth.ReplaceAllString(line, "$1"), "geometrycollection", "geomcollection"), ". ")
}

// schemaChanges finds what was changed on one side alone. DDL is replicated, so old blue must have caught up.
func (p *pair) schemaChanges(ctx context.Context) (api.Findings, error) {
	var schemas [2][]string
	for i, s := range []*side{p.green, p.blue} {
		for _, statement := range schemaQueries {
			rows, err := s.query(ctx, statement)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				if leftBehind := p.aurora() && row[0] == "tmp" && p.known("tmp").Name == ""; !leftBehind {
					schemas[i] = append(schemas[i], schemaLine(row))
				}
			}
		}
	}
	findings := checksum.SchemaChanges(schemas[0], schemas[1])
	for i := range findings {
		findings[i].Summary = "The schemas of production and old blue differ."
	}
	return findings, nil
}

type column struct{ name, dataType string }

// tableColumns returns the tables in order, and the columns of each.
func (s *side) tableColumns(ctx context.Context) (tables []checksum.Table, columns map[string][]column, _ error) {
	rows, err := s.query(ctx, "SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns "+
		"WHERE (table_schema, table_name) NOT IN (SELECT table_schema, table_name FROM information_schema.views) AND table_schema"+ofUsers+" ORDER BY 1, 2, ordinal_position")
	columns = map[string][]column{}
	for _, row := range rows {
		t := checksum.Table{Database: row[0], Name: identifier(row[1])}
		if columns[nameOf(t)] == nil {
			tables = append(tables, t)
		}
		columns[nameOf(t)] = append(columns[nameOf(t)], column{identifier(row[2]), row[3]})
	}
	return tables, columns, err
}

func nameOf(t checksum.Table) string { return identifier(t.Database) + "." + t.Name }

// keyTypes are those whose text sorts back to the same place. A table with another key is one range.
var keyTypes = regexp.MustCompile(`^(\w*int|(var)?(char|binary)|decimal|date|datetime|timestamp)$`)

// Tables implements checksum.Pair. It leaves out those whose columns differ, which schemaChanges reports.
func (p *pair) Tables(ctx context.Context) (shared []checksum.Table, _ error) {
	tables, ours, err := p.green.tableColumns(ctx)
	if err != nil {
		return nil, err
	}
	_, theirs, err := p.blue.tableColumns(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := p.green.query(ctx, "SELECT table_schema, table_name, column_name FROM information_schema.statistics WHERE index_name = 'PRIMARY' AND seq_in_index = 1 AND table_schema"+ofUsers)
	keys := map[string]string{}
	for _, row := range rows {
		keys[quoted(row[0], row[1])] = identifier(row[2])
	}
	p.columns = ours
	for _, t := range tables {
		name := nameOf(t)
		for _, c := range ours[name] {
			if c.name == keys[name] && keyTypes.MatchString(c.dataType) {
				t.Key, t.KeyType = c.name, c.dataType
			}
		}
		if slices.EqualFunc(ours[name], theirs[name], func(a, b column) bool { return a.name == b.name }) {
			shared = append(shared, t)
		}
	}
	return shared, err
}

var integer = regexp.MustCompile(`^-?\d+$`)

// keyLiteral writes a bound, which is kept in hexadecimal, so that the key's own type and collation decide a comparison.
func keyLiteral(keyType, bound string) string {
	text, _ := hex.DecodeString(bound) // what is not hexadecimal must not reach the statement
	switch {
	case strings.HasSuffix(keyType, "binary"):
		return fmt.Sprintf("X'%x'", text)
	case strings.HasSuffix(keyType, "int") && integer.Match(text):
		return string(text)
	}
	return fmt.Sprintf("_utf8mb4 X'%x'", text)
}

// rowsOf returns a range as the FROM and WHERE of a query.
func rowsOf(r checksum.Range) string {
	clauses := "FROM " + nameOf(r.Table) + " WHERE true"
	if r.After != nil {
		clauses += " AND " + r.Key + " > " + keyLiteral(r.KeyType, *r.After)
	}
	if r.Through != nil {
		clauses += " AND " + r.Key + " <= " + keyLiteral(r.KeyType, *r.Through)
	}
	return clauses
}

// Bound implements checksum.Pair.
func (p *pair) Bound(ctx context.Context, r checksum.Range, rows int) (*string, error) {
	keys, err := p.green.lines(ctx, fmt.Sprintf("SELECT %s %s ORDER BY 1 LIMIT 1 OFFSET %d", r.Key, rowsOf(r), rows-1))
	if len(keys) == 0 {
		return nil, err
	}
	return new(hex.EncodeToString([]byte(keys[0]))), err
}

// Sum implements checksum.Pair. Each value is hashed by itself, so that no row is too long and NULL is not the empty text.
func (p *pair) Sum(ctx context.Context, r checksum.Range, follower bool) (string, error) {
	values := []string{"''"}
	for _, c := range p.columns[nameOf(r.Table)] {
		if c.dataType == "float" { // its own text has only six digits
			c.name += " + 0e0"
		}
		values = append(values, "ifnull(md5("+c.name+"), '-')")
	}
	s := p.green
	if follower {
		s = p.blue
	}
	return s.value(ctx, "SELECT concat_ws(' ', count(*), sum(cast(conv(left(md5(concat("+strings.Join(values, ", ")+")), 15), 16, 10) AS unsigned))) "+rowsOf(r))
}
