package mysql

import (
	"context"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

// A rule is a check that one query makes. Its rows are a schema, a name and a detail, such as a column.
type rule struct {
	code      api.Code
	changedIn catalog.Major
	severity  api.Severity
	rdsOnly   bool
	// fileNames is set where the rows come from InnoDB, which spells names as it does their files.
	fileNames bool
	query     string
}

// system lists the schemas that the upgrade replaces.
const system = "('mysql', 'sys', 'information_schema', 'performance_schema')"

func (in *inspection) apply(ctx context.Context, r rule) error {
	rows, err := in.query(ctx, r.query)
	for _, row := range rows {
		if r.fileNames {
			row[0], row[1] = diagnose.DecodeFileName(row[0]), diagnose.DecodeFileName(row[1])
		}
		found := object(row[0], row[1], "")
		if found.Detail = row[2]; found.Detail != "" {
			found.Evidence = strings.TrimPrefix(row[0]+"."+row[1], ".") + ": " + found.Detail
		}
		if r.rdsOnly {
			found.Evidence = strings.TrimPrefix(found.Evidence+". "+rdsRule, ". ")
		}
		in.Add(r.severity, r.code, found)
	}
	return err
}

var rules = []rule{
	{code: "dictionary-table-name-conflict", changedIn: mysql80, severity: api.Blocker, query: `
		SELECT table_schema, table_name, '' FROM information_schema.tables
		WHERE table_schema = 'mysql' AND BINARY table_name IN (
			'catalogs', 'character_sets', 'check_constraints', 'collations', 'column_statistics', 'column_type_elements',
			'columns', 'dd_properties', 'events', 'foreign_key_column_usage', 'foreign_keys', 'index_column_usage',
			'index_partitions', 'index_stats', 'indexes', 'parameter_type_elements', 'parameters', 'resource_groups',
			'routines', 'schemata', 'st_spatial_reference_systems', 'table_partition_values', 'table_partitions',
			'table_stats', 'tables', 'tablespace_files', 'tablespaces', 'triggers', 'view_routine_usage', 'view_table_usage')`},
	{code: "non-native-partitioning", changedIn: mysql80, severity: api.Blocker, query: `
		SELECT table_schema, table_name, engine FROM information_schema.tables
		WHERE create_options LIKE '%partitioned%' AND engine NOT IN ('InnoDB', 'ndbcluster')`},
	{code: "partition-in-shared-tablespace", changedIn: mysql80, severity: api.Blocker, fileNames: true, query: `
		SELECT DISTINCT SUBSTRING_INDEX(name, '/', 1), SUBSTRING_INDEX(SUBSTRING_INDEX(name, '/', -1), '#', 1), ''
		FROM information_schema.innodb_sys_tables WHERE name LIKE '%#P#%' AND space_type <> 'Single'`},
	{code: "lower-case-table-names", changedIn: mysql80, severity: api.Blocker, query: `
		SELECT table_schema, table_name, '' FROM information_schema.tables
		WHERE @@lower_case_table_names = 1 AND table_schema NOT IN ` + system + ` AND BINARY table_name <> BINARY LOWER(table_name)
		UNION ALL
		SELECT '', schema_name, 'a schema' FROM information_schema.schemata
		WHERE @@lower_case_table_names = 1 AND BINARY schema_name <> BINARY LOWER(schema_name)`},
	{code: "foreign-key-name-too-long", changedIn: mysql80, severity: api.Blocker, fileNames: true, query: `
		SELECT SUBSTRING_INDEX(for_name, '/', 1), SUBSTRING_INDEX(IF(is_key, id, for_name), '/', -1), ''
		FROM information_schema.innodb_sys_foreign, (SELECT 0 AS is_key UNION SELECT 1) the_table_and_the_key
		WHERE CHAR_LENGTH(SUBSTRING(id, LOCATE('/', id) + 1)) > 64`},
	{code: "view-column-name-too-long", changedIn: mysql80, severity: api.Blocker, query: `
		SELECT table_schema, table_name, column_name FROM information_schema.columns WHERE CHAR_LENGTH(column_name) > 64`},
	{code: "dictionary-inconsistency", changedIn: mysql80, severity: api.Blocker, query: `
		SELECT table_schema, table_name, table_comment FROM information_schema.tables
		WHERE table_type = 'BASE TABLE' AND engine IS NULL
			AND (table_comment LIKE 'Tablespace is missing%' OR table_comment LIKE '%exist in engine')`},
	{code: "invalid-or-orphaned-objects", changedIn: mysql80, severity: api.Blocker, rdsOnly: true, query: `
		SELECT routine_schema, routine_name, 'its schema is gone' FROM information_schema.routines
		WHERE routine_schema NOT IN (SELECT schema_name FROM information_schema.schemata)
		UNION ALL
		SELECT table_schema, table_name, 'a name from before MySQL 5.1' FROM information_schema.tables
		WHERE table_name LIKE '#mysql50#%' OR table_schema LIKE '#mysql50#%'`},
	{code: "event-null-definer", changedIn: mysql80, severity: api.Blocker, rdsOnly: true, query: `
		SELECT db, name, 'an event' FROM mysql.event WHERE definer IN ('', '@')
		UNION ALL
		SELECT trigger_schema, trigger_name, 'a trigger' FROM information_schema.triggers WHERE definer IN ('', '@')`},
	{code: "sys-schema-type-mismatch", changedIn: mysql80, severity: api.Blocker, query: `
		SELECT table_schema, table_name, 'a table where a view belongs' FROM information_schema.tables
		WHERE table_schema = 'sys' AND table_type = 'BASE TABLE' AND table_name REGEXP
			'^(x[$])?((host|user)_summary.*|innodb_(buffer_stats_by_.*|lock_waits)|io_(global_)?by_.*|latest_file_io|memory_(by|global)_.*|metrics|processlist|session(_ssl_status)?|version|schema_(table|index|unused|redundant|object|auto)_.*|statement_analysis|statements_with_.*|wait(s|_classes)_(by|global)_.*)$'`},
	{code: "column-default-not-allowed", changedIn: mysql80, severity: api.Blocker, rdsOnly: true, query: `
		SELECT table_schema, table_name, column_name
		FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE table_schema NOT IN ` + system + ` AND table_type = 'BASE TABLE' AND column_default <> ''
			AND data_type REGEXP 'blob|text|json|geometry|^(multi)?(point|linestring|polygon)$'`},
	{code: "unsupported-index", changedIn: mysql80, severity: api.Blocker, rdsOnly: true, query: `
		SELECT table_schema, table_name, index_name
		FROM information_schema.statistics
		JOIN information_schema.columns USING (table_schema, table_name, column_name)
		JOIN information_schema.tables USING (table_schema, table_name)
		LEFT JOIN information_schema.character_sets USING (character_set_name)
		WHERE table_schema NOT IN ` + system + ` AND engine = 'InnoDB' AND index_type = 'BTREE' AND (
			sub_part IS NOT NULL AND data_type REGEXP 'geometry|^(multi)?(point|linestring|polygon)$'
			OR data_type IN ('tinytext', 'tinyblob') AND sub_part * IFNULL(maxlen, 1) > 255
			OR row_format IN ('Compact', 'Redundant') AND IFNULL(sub_part * IFNULL(maxlen, 1), character_octet_length) > 767)`},
	{code: "removed-sql-mode", changedIn: mysql80, severity: api.Warning, query: `
		SELECT '', flag, 'set on this server, and refused if the new one sets it too' FROM (
			SELECT 'DB2' AS flag UNION SELECT 'MAXDB' UNION SELECT 'MSSQL' UNION SELECT 'MYSQL323' UNION SELECT 'MYSQL40'
			UNION SELECT 'ORACLE' UNION SELECT 'POSTGRESQL' UNION SELECT 'NO_FIELD_OPTIONS' UNION SELECT 'NO_KEY_OPTIONS'
			UNION SELECT 'NO_TABLE_OPTIONS' UNION SELECT 'NO_AUTO_CREATE_USER') flags
		WHERE FIND_IN_SET(flag, @@global.sql_mode) AND @@global.sql_mode <> -- the default, which nobody need have set
			'ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_CREATE_USER,NO_ENGINE_SUBSTITUTION'`},

	{code: "auto-increment-on-float", changedIn: mysql84, severity: api.Blocker, query: `
		SELECT table_schema, table_name, column_name FROM information_schema.columns
		WHERE data_type IN ('float', 'double') AND extra LIKE '%auto_increment%'`},
	{code: "memcached-option", changedIn: mysql84, severity: api.Blocker, rdsOnly: true, query: `
		SELECT '', plugin_name, '' FROM information_schema.plugins WHERE plugin_name = 'daemon_memcached' AND plugin_status = 'ACTIVE'`},
	{code: "authentication-plugin", changedIn: mysql84, severity: api.Warning, query: `
		SELECT '', CONCAT(user, '@', host), plugin FROM mysql.user
		WHERE plugin = 'mysql_native_password' AND user NOT LIKE 'mysql.%' AND user NOT LIKE 'rds%admin%'`},
}
