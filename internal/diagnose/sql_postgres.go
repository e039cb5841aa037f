package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// pgQuote encloses an identifier or a string, with Unicode escapes for what cannot be shown.
func pgQuote(quote, s string) string {
	if !strings.ContainsFunc(s, isUnsafe) || !utf8.ValidString(s) {
		return enclose(quote, s)
	}
	var escaped strings.Builder
	for _, r := range s {
		if isUnsafe(r) || r == '\\' {
			fmt.Fprintf(&escaped, `\%04X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "U&" + enclose(quote, escaped.String())
}

func pgName(path ...string) string {
	quoted := make([]string, len(path))
	for i, identifier := range path {
		quoted[i] = pgQuote(`"`, identifier)
	}
	return strings.Join(quoted, ".")
}

func pgString(s string) string { return pgQuote("'", s) }

// identifiers splits the name into n parts. It fails where a dot may be part of an identifier.
func (o object) identifiers(n int) ([]string, bool) {
	path := o.path
	if path == nil {
		path = strings.Split(o.name, ".")
	}
	return path, len(path) == n && !slices.Contains(path, "")
}

// onName fills a statement with a name that has no schema: a role, a database, an extension.
func onName(statement string) func(object) string {
	return func(o object) string { return fmt.Sprintf(statement, pgName(o.name)) }
}

// onTable fills a statement with schema.table. pg_upgrade lists names unquoted, so where a name
// has dots of its own, the catalog is asked to split it.
func onTable(statement string) func(object) string {
	return func(o object) string {
		if path, ok := o.identifiers(2); ok {
			return fmt.Sprintf(statement, pgName(path...)) + ";"
		}
		return fmt.Sprintf("SELECT format(%s, c.oid::regclass) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"+
			` WHERE nspname || '.' || relname = %s \gexec`, pgString(statement), pgString(o.name))
	}
}

// onColumn is onTable for schema.table.column. In the action, %[2]s is the column.
func onColumn(action string) func(object) string {
	statement := "ALTER TABLE %[1]s ALTER COLUMN %[2]s " + action
	return func(o object) string {
		if o.path != nil && len(o.path) < 3 { // a failed restore names only the table
			return ""
		}
		if path, ok := o.identifiers(3); ok {
			return fmt.Sprintf(statement, pgName(path[:2]...), pgName(path[2])) + ";"
		}
		return fmt.Sprintf("SELECT format(%s, c.oid::regclass, attname) FROM pg_attribute JOIN pg_class c ON c.oid = attrelid"+
			` JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname || '.' || relname || '.' || attname = %s \gexec`,
			pgString(fmt.Sprintf(statement, "%1$s", "%2$I")), pgString(o.name))
	}
}

func retype(to string) func(object) string {
	return onColumn("TYPE " + to + " USING %[2]s::" + to)
}

// retypeTime picks the successor of a removed time type, which only the list's file name tells.
func retypeTime(o object) string {
	switch o.kind {
	case "tables_using_abstime.txt":
		return retype("timestamptz")(o)
	case "tables_using_reltime.txt":
		return retype("interval")(o)
	default:
		return retype("text")(o)
	}
}

func dropView(o object) string {
	if o.kind != "VIEW" && o.kind != "MATERIALIZED VIEW" {
		return ""
	}
	if o.path == nil && !strings.Contains(o.name, ".") {
		return "DROP " + o.kind + " " + pgName(o.name) + ";"
	}
	return onTable("DROP " + o.kind + " %s")(o)
}

func dropConversion(o object) string {
	if path, ok := o.identifiers(2); ok {
		return "DROP CONVERSION " + pgName(path...) + ";"
	}
	return "SELECT format('DROP CONVERSION %I.%I', nspname, conname) FROM pg_conversion JOIN pg_namespace n ON n.oid = connamespace" +
		` WHERE nspname || '.' || conname = ` + pgString(o.name) + ` \gexec`
}

var (
	operatorName = regexp.MustCompile("^(.+)\\.([-+*/<>=~!@#%^&|`?]+)$")
	// signature is a routine or operator as the server prints it, already quoted.
	signature = regexp.MustCompile(`^(?:(?:\w+|(?:"[^"]*")+)\.)?(?:\w+|(?:"[^"]*")+|[-+*/<>=~!@#%^&|?]+)\((?:[\w .,\[\]]|"[^"]*")*\)$`)
)

func dropPostfixOperator(o object) string {
	name := operatorName.FindStringSubmatch(o.name)
	operand, ok := object{name: o.detail}.identifiers(2)
	if name == nil || !ok {
		return ""
	}
	return fmt.Sprintf("DROP OPERATOR %s.%s (%s, NONE);", pgName(name[1]), name[2], pgName(operand...))
}

func dropBySignature(o object) string {
	if o.kind != "aggregate" && o.kind != "operator" || !signature.MatchString(o.name) {
		return ""
	}
	return "DROP " + strings.ToUpper(o.kind) + " " + o.name + ";"
}

func dropSlot(o object) string {
	return "SELECT pg_drop_replication_slot(" + pgString(o.name) + ");"
}

func renameRole(o object) string {
	return fmt.Sprintf("ALTER ROLE %s RENAME TO %s;", pgName(o.name), pgName("app_"+strings.TrimPrefix(o.name, "pg_")))
}

// dropInvalidDatabase holds the DROP back for a name from pg_upgrade's list, which from 18 mixes
// invalid databases with sound ones that merely refuse connections.
func dropInvalidDatabase(o object) string {
	if o.kind == "" {
		return onName("DROP DATABASE %s;")(o)
	}
	return onName("-- only if its datconnlimit is -2: DROP DATABASE %[1]s;\nALTER DATABASE %[1]s ALLOW_CONNECTIONS true;")(o)
}
