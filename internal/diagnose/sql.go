package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// script writes the SQL that fixes the first objects, for psql or the mysql client.
func script(c *cause, objects objectSet, limit int) string {
	perDatabase := !slices.Contains(mysqlCauses, c)
	var lines []string
	database, written, left := "", 0, objects.omitted
	for _, o := range objects.items {
		if o.kind == mentioned {
			continue
		}
		statement := o.sql
		if statement == "" && c.sql != nil {
			statement = c.sql(o)
		}
		if statement != "" && perDatabase && o.database != "" && o.database != database {
			statement = connect(o.database) + "\n" + statement
		}
		switch {
		case statement == "":
		case written == limit || !showable(statement) || !showable(o.database) || strings.Contains(o.database, "\n"):
			left++
		default:
			lines, database = append(lines, statement), o.database
			written++
		}
	}
	if written > 0 && left > 0 {
		lines = append(lines, fmt.Sprintf("-- and likewise for %d more", left))
	}
	return strings.Join(lines, "\n")
}

// showable reports whether SQL can be printed as it is. Cleaning it would change the names in it.
func showable(sql string) bool {
	return utf8.ValidString(sql) && !strings.ContainsFunc(sql, func(r rune) bool { return r != '\n' && isUnsafe(r) })
}

// connect writes psql's command, which takes some database names for connection strings.
func connect(database string) string {
	if !strings.ContainsAny(database, "=:") && !strings.HasPrefix(database, "-") {
		return `\connect ` + enclose(`"`, database)
	}
	escaped := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(database)
	return `\connect -reuse-previous=on ` + enclose(`"`, "dbname='"+escaped+"'")
}

func enclose(quote, s string) string {
	return quote + strings.ReplaceAll(s, quote, quote+quote) + quote
}
