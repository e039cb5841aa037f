package mysql

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

// A program is a procedure, a function, a trigger or an event.
type program struct {
	kind, schema, name string
	// blamed is the name under which a failed upgrade reports it: for a trigger, its table's.
	blamed string
}

func (p program) String() string { return strings.ToLower(p.kind) + " " + p.schema + "." + p.name }

// checkPrograms reads each program with SHOW CREATE, as information_schema leaves out parameters
// and drops the escapes in strings.
func (in *inspection) checkPrograms(ctx context.Context) error {
	rows, err := in.query(ctx, `
		SELECT routine_type, routine_schema, routine_name, routine_name FROM information_schema.routines
		WHERE routine_schema <> 'sys' AND definer <> 'rdsadmin@localhost'
		UNION ALL
		SELECT 'TRIGGER', trigger_schema, trigger_name, event_object_table FROM information_schema.triggers
		WHERE trigger_schema <> 'sys' AND definer <> 'rdsadmin@localhost'
		UNION ALL
		SELECT 'EVENT', event_schema, event_name, event_name FROM information_schema.events WHERE definer <> 'rdsadmin@localhost'`)
	if err != nil {
		return err
	}
	reserved := catalog.MySQL.Removed(catalog.Identifier, in.Hop)
	for _, row := range rows {
		p := program{kind: row[0], schema: row[1], name: row[2], blamed: row[3]}
		if err := in.tolerate(p.String(), in.checkProgram(ctx, p, reserved)); err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) checkProgram(ctx context.Context, p program, reserved []string) error {
	rows, err := in.query(ctx, "SHOW CREATE "+p.kind+" "+quoted(p.schema, p.name))
	if err != nil {
		return err
	}
	mode, text := rows[0][1], rows[0][2]
	if p.kind == "EVENT" {
		text = rows[0][3]
	}
	if text == "" {
		in.Skip("", p.String(), errors.New("only its definer, or a user with SELECT ON *.*, may read it"))
	}
	for _, f := range lex(text, mode).flaws(in.Hop, reserved) {
		evidence := fmt.Sprintf("%s uses %s.", p, f.text)
		if f.kind == removedFunction { // which MySQL itself notices only when it is called
			evidence += " " + rdsRule
		}
		in.Add(api.Blocker, p.codeFor(f.kind), object(p.schema, p.blamed, evidence))
	}
	return nil
}

func (p program) codeFor(kind flawKind) api.Code {
	switch {
	case kind == reservedWord && p.kind == "TRIGGER":
		return "reserved-word-in-trigger"
	case kind == groupByDirection && p.kind == "EVENT":
		return "group-by-desc-in-event"
	default:
		return api.Code(kind)
	}
}

// checkExpressions reads what the server has rewritten, with every name in quotes. MySQL upgrades a
// view that no longer parses and marks it invalid, so that is only a warning.
func (in *inspection) checkExpressions(ctx context.Context) error {
	rows, err := in.query(ctx, `
		SELECT 'view', table_schema, table_name, view_definition FROM information_schema.views WHERE table_schema NOT IN `+system+`
		UNION ALL
		SELECT 'table', table_schema, table_name, generation_expression FROM information_schema.columns WHERE generation_expression <> ''`)
	for _, row := range rows {
		kind, schema, name, severity := row[0], row[1], row[2], api.Blocker
		if kind == "view" {
			severity = api.Warning
		}
		for _, f := range lex(row[3], "").flaws(in.Hop, nil) {
			in.Add(severity, api.Code(f.kind), object(schema, name, fmt.Sprintf("%s %s.%s uses %s.", kind, schema, name, f.text)))
		}
	}
	return err
}
