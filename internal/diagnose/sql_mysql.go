package diagnose

import (
	"fmt"
	"strings"
)

// mysqlTable splits a table's name. The prechecks put the schema in it, and the error log beside it.
func mysqlTable(o object) (schema, table string, ok bool) {
	path, ok := []string{o.database, o.name}, true
	if o.database == "" {
		path, ok = o.identifiers(2)
	}
	if !ok || strings.Contains(o.name, "\n") {
		return "", "", false
	}
	return path[0], path[1], true
}

func mysqlName(schema, table string) string {
	return enclose("`", schema) + "." + enclose("`", table)
}

// onMySQLTable fills a statement with a table's quoted name.
func onMySQLTable(statement string) func(object) string {
	return func(o object) string {
		schema, table, ok := mysqlTable(o)
		if !ok {
			return ""
		}
		return fmt.Sprintf(statement, mysqlName(schema, table))
	}
}

// renameMySQLTable renames a table within its schema.
func renameMySQLTable(rename func(string) string) func(object) string {
	return func(o object) string {
		schema, table, ok := mysqlTable(o)
		if !ok {
			return ""
		}
		return "RENAME TABLE " + mysqlName(schema, table) + " TO " + mysqlName(schema, rename(table)) + ";"
	}
}

func setAside(table string) string { return table + "_old" }

func makeColumnInteger(o object) string {
	schema, table, ok := mysqlTable(o)
	if !ok || o.detail == "" {
		return ""
	}
	return "ALTER TABLE " + mysqlName(schema, table) + " MODIFY " + enclose("`", o.detail) + " BIGINT NOT NULL AUTO_INCREMENT;"
}
