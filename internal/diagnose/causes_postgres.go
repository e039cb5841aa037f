package diagnose

// postgresCauses holds the checks of pg_upgrade 9.6 to 18, RDS's prechecks, and the errors that
// stop a server or a restore. An error in a statement is matched as "KIND: message".
var postgresCauses = causeTable{
	diskFull,
	{
		code:    "out-of-shared-memory",
		summary: "The server ran out of lock slots, as the upgrade locks every table of a database at once.",
		fix:     "Raise max_locks_per_transaction in the parameter groups of both versions and reboot, or drop tables and partitions that are not needed.",
		pattern: anyOf(`out of shared memory`),
	},
	outOfMemory,

	// Columns.
	{
		code:    "reg-data-types",
		summary: "Columns use reg* types, whose values are OIDs that an upgrade does not keep.",
		fix:     "Change the columns to text, and back after the upgrade; regclass, regrole and regtype may stay. " + dependants,
		pattern: anyOf(`reg\*['"]? data type`, `check_for_reg_data_type`),
		lists:   []string{"tables_using_reg.txt"},
		sql:     retype("text"),
	},
	{
		code:    "aclitem-columns",
		summary: "Columns use the aclitem type, whose format changed in PostgreSQL 16.",
		fix:     "Change the columns to text, or drop them. " + dependants,
		pattern: anyOf(`aclitem['"_ ]+data.type`),
		lists:   []string{"tables_using_aclitem.txt"},
		sql:     retype("text"),
	},
	{
		code:    "removed-time-types",
		summary: "Columns use abstime, reltime or tinterval, which PostgreSQL 12 removed.",
		fix:     "Change abstime to timestamptz, reltime to interval, and tinterval to tstzrange or text. " + dependants,
		pattern: anyOf(`(?:abstime|reltime|tinterval)['"]? data type`, `type "(?:pg_catalog\.)?(?:abstime|reltime|tinterval)(?:\[\])?" does not exist`, `check_for_removed_data_type`),
		lists:   []string{"tables_using_abstime.txt", "tables_using_reltime.txt", "tables_using_tinterval.txt"},
		sql:     retypeTime,
	},
	{
		code:    "sql-identifier-columns",
		summary: "Columns use information_schema.sql_identifier, whose format changed in PostgreSQL 12.",
		fix:     "Change the columns to text. " + dependants,
		pattern: anyOf(`sql_identifier['"_ ]+(?:data.type|user columns)`),
		lists:   []string{"tables_using_sql_identifier.txt"},
		sql:     retype("text"),
	},
	{
		code:    "unknown-type-columns",
		summary: "Columns have the type unknown, which PostgreSQL 10 and later do not allow in tables.",
		fix:     "Change the columns to text. " + dependants,
		pattern: anyOf(`unknown['"_] ?(?:data.type|user columns)`),
		lists:   []string{"tables_using_unknown.txt"},
		sql:     retype("text"),
	},
	{
		code:    "system-composite-types",
		summary: "Columns use the row type of a system catalog, whose OID differs between versions.",
		fix:     "Change the columns to text or to a type of your own, or drop them. " + dependants,
		pattern: anyOf(`system-defined composite type`, `check_for_composite_data_type`),
		lists:   []string{"tables_using_composite.txt"},
		sql:     retype("text"),
	},
	{
		code:    "line-columns",
		summary: "Columns use the line type, whose format has changed.",
		fix:     "Change the columns to text, and back after the upgrade. " + dependants,
		pattern: anyOf(`['"_]line['"_] ?data.type`),
		lists:   []string{"tables_using_line.txt"},
		sql:     retype("text"),
	},
	{
		code:    "not-null-inconsistency",
		summary: "Columns of child tables lack the NOT NULL constraint that their parents have.",
		fix:     "Replace any nulls, and set NOT NULL on the child columns.",
		pattern: anyOf(`inconsistent NOT NULL`, `not-null constraint inconsistenc`, `check_for_not_null`, `in child table(?: "[^"]*")? must be marked NOT NULL`),
		lists:   []string{"not_null_inconsistent_columns.txt"},
		sql:     onColumn("SET NOT NULL"),
	},

	// Other objects.
	{
		code:    "tables-with-oids",
		summary: "Tables are declared WITH OIDS, which PostgreSQL 12 removed.",
		fix:     "Remove the oid column, after copying it to an ordinary column if anything reads it. This rewrites the table.",
		pattern: anyOf(`tables (?:declared )?WITH OIDS`, `check_for_tables_with_oids`),
		lists:   []string{"tables_with_oids.txt"},
		sql:     onTable("ALTER TABLE %s SET WITHOUT OIDS"),
	},
	postfixOperators,
	{
		code:    "encoding-conversions",
		summary: "There are user-defined encoding conversions, whose functions take other parameters from PostgreSQL 14.",
		fix:     "Drop the conversions, and recreate them after the upgrade.",
		pattern: anyOf(`user.defined.encoding.conversions`),
		lists:   []string{"encoding_conversions.txt"},
		sql:     dropConversion,
	},
	polymorphicFunctions,
	{
		code:    "view-on-removed-catalog-column",
		summary: "A view reads a catalog column that the new version does not have.",
		fix:     recreateView,
		pattern: anyOf(`^(?:MATERIALIZED )?VIEW: column .* does not exist`),
		sql:     dropView,
	},
	{
		code:    "view-on-removed-function",
		summary: "A view calls a function or an operator that the new version does not have.",
		fix:     recreateView,
		pattern: anyOf(`^(?:MATERIALIZED )?VIEW: (?:function .* does not exist|operator does not exist)`),
		sql:     dropView,
	},
	{
		code:    "view-on-changed-catalog",
		summary: "A view depends on a system catalog that the new version changes or removes.",
		fix:     recreateView,
		pattern: anyOf(`views that depend on '?(?P<mention>[\w.]*\w)`, `^(?:MATERIALIZED )?VIEW: (?:relation .* does not exist|column reference .* is ambiguous|table .* columns available)`),
		sql:     dropView,
	},
	{
		code:    "grant-on-removed-catalog-object",
		summary: "Privileges were granted or revoked on a system function, view or column that the new version does not have.",
		fix:     "Undo the quoted GRANT or REVOKE, so that the object has its default privileges again.",
		pattern: anyOf(`^ACL: (?:function|relation|column) .* does not exist`),
	},
	{
		code:    "object-on-removed-function",
		summary: "A default, constraint, index or other definition calls a function or an operator that the new version does not have.",
		fix:     "Drop or rewrite the part of the object that the quoted lines show, and restore it for the new version after the upgrade.",
		pattern: anyOf(`^[A-Z ]+: (?:function .* does not exist|operator does not exist)`),
	},
	{
		code:    "isn-bigint-mismatch",
		summary: "The isn extension is in use, and the two versions pass bigint values differently.",
		fix:     "Dump the tables that use isn, drop the extension, and restore them after the upgrade.",
		pattern: anyOf(`contrib/isn`, `check_for_isn`),
		lists:   []string{"contrib_isn_and_int8_pass_by_value.txt"},
	},

	// Extensions and libraries.
	missingLibrary,
	{
		code:    "missing-preload-library",
		summary: "The new server could not start, as a library that it must preload is missing.",
		fix:     "Remove the library from shared_preload_libraries in the new version's parameter group, or choose a version that offers it.",
		pattern: anyOf(`^START: could not (?:access file|load library) "(?P<object>[^"]+)"`),
	},
	{
		code:    "pglogical-nodes",
		summary: "The database has pglogical nodes.",
		fix:     "Drop each subscription with pglogical.drop_subscription and each node with pglogical.drop_node, and recreate them after the upgrade.",
		pattern: anyOf(`pglogical nodes`),
	},
	{
		code:    "unsupported-extensions",
		summary: "Extensions are installed that the new version does not support, or not in their present version.",
		fix:     "Update each with ALTER EXTENSION ... UPDATE where the new version offers it, and drop it otherwise.",
		pattern: anyOf(`extensions? .*(?:not (?:supported|compatible)|older version|unsupported)`, `(?:older|unsupported) versions? of .*extension`,
			`extension "(?P<object>[^"]+)" (?:is not available|has no (?:installation script|update path))`, `could not open extension control file`),
	},

	// Replication.
	{
		code:    "logical-slot-wal-level",
		summary: "Logical replication slots cannot move to a new server whose wal_level is not logical.",
		fix:     "Set rds.logical_replication to 1 in the new version's parameter group, or drop the slots.",
		pattern: anyOf(`wal_level"? must be`, `logical replication slot "(?P<object>[^"]+)" exists, but "?wal_level`),
	},
	{
		code:    "logical-slot-max-replication-slots",
		summary: "The new server allows fewer replication slots or origins than the old one uses.",
		fix:     "Raise the parameter that the quoted line names in the new version's parameter group, or drop slots and subscriptions that are not needed.",
		pattern: anyOf(`max_(?:replication_slots|active_replication_origins)"? \(\d+\) must be`),
	},
	unconsumedSlots,
	invalidSubscriptions,
	{
		code:    "logical-replication-slots",
		summary: "There are logical replication slots, which RDS does not carry through this upgrade.",
		fix: "Stop their consumers, find the slots with SELECT slot_name, database FROM pg_replication_slots WHERE slot_type = 'logical', " +
			"and drop each with pg_drop_replication_slot. Changes that were not consumed are lost to the consumer.",
		pattern: anyOf(`(?:has|have|drop all) (?:one or more )?logical replication slots`),
	},

	// Databases, roles and the server.
	{
		code:    "prepared-transactions",
		summary: "There are prepared transactions that were neither committed nor rolled back.",
		fix:     "List them with SELECT gid, database FROM pg_prepared_xacts, and end each in its database with COMMIT PREPARED or ROLLBACK PREPARED.",
		pattern: anyOf(`prepared.transactions\b`),
	},
	prefixedRoles,
	{
		code:    "template0-allows-connections",
		summary: "template0 allows connections, which pg_upgrade forbids.",
		fix:     "Forbid connections to template0.",
		pattern: anyOf(`(?P<object>template0) must not allow connections`),
		sql:     onName("ALTER DATABASE %s ALLOW_CONNECTIONS false;"),
	},
	invalidDatabase,
	closedDatabase,
	{
		code:    "template-database-missing",
		summary: "template0 or template1 is missing, or is not marked as a template.",
		fix:     "Recreate the database if it is missing, and mark it with ALTER DATABASE ... IS_TEMPLATE true.",
		pattern: anyOf(`(?P<object>template[01])['"]? (?:database )?(?:does not exist|doesn't exist|not found|is missing|(?:is not|isn't) (?:marked as )?a template)`, `datistemplate`,
			`cannot drop a template database`),
	},
	{
		code:    "unsupported-database-name",
		summary: "A database's name holds characters that RDS does not support.",
		fix:     "Rename it with ALTER DATABASE ... RENAME TO.",
		pattern: anyOf(`database name contains (?:characters|a newline)`),
	},
	{
		code:    "bad-parameter",
		summary: "A parameter is unknown to the new version, or has a value that it refuses.",
		fix:     "Reset or correct the parameter in the new version's parameter group. If a role or a database sets it, use ALTER ROLE or ALTER DATABASE ... RESET.",
		pattern: anyOf(`unrecognized configuration parameter "(?P<object>[^"]+)"`, `(?:invalid value|outside the valid range) for parameter "(?P<object>[^"]+)"`,
			`parameter "(?P<object>[^"]+)" requires a`, `requires "?(?P<object>wal_level)`, `cannot be enabled when "?(?P<object>wal_level)`,
			`configuration file ".*" contains errors`),
	},
	{
		code:    "cluster-settings-mismatch",
		summary: "The old and the new cluster differ in locale, encoding, checksums or another setting fixed at creation.",
		fix:     "RDS creates the new cluster, so send the quoted lines to AWS Support, or move the data by dump or logical replication.",
		pattern: anyOf(`for database "(?P<object>.*?)" do not match`, `old and new pg_controldata`, `(?:uses?|cluster) (?:data checksums|pg_controldata checksum)`),
	},
	{
		code:    "server-not-shut-down",
		summary: "The old server was not shut down cleanly before pg_upgrade ran.",
		fix:     "End long transactions, reboot, and try again when the database is quiet.",
		pattern: anyOf(`cluster was (?:not shut down cleanly|shut down while in recovery)`, `seems to be a postmaster servicing`),
	},
	{
		code:    "server-crashed",
		summary: "The server went away during the upgrade, most often for lack of memory.",
		fix:     "Look at the FreeableMemory metric and the end of pg_upgrade_server.log, and try again on a larger instance class.",
		pattern: anyOf(`server closed the connection unexpectedly`, `was terminated by signal`),
		symptom: true,
	},

	// Notices of a successful run.
	outdatedExtensions,
	{
		code:     "hash-indexes",
		summary:  "Hash indexes are invalid after an upgrade to PostgreSQL 10 or later, until they are rebuilt.",
		fix:      "Run REINDEX INDEX on each hash index.",
		pattern:  anyOf(`(?:for|contains) hash indexes`),
		lists:    []string{"reindex_hash.sql"},
		sql:      onTable("REINDEX INDEX %s"),
		advisory: true,
	},
	{
		code:     "unicode-update",
		summary:  "Indexes, partitions or constraints use functions whose results may change with the new version of Unicode.",
		fix:      "After the upgrade, rebuild the indexes and check the partitions and constraints.",
		pattern:  anyOf(`(?:by|new version of) Unicode`),
		lists:    []string{"unicode_dependent_rels.txt"},
		advisory: true,
	},
}

const (
	dependants   = "Drop any views on the columns first. A materialized view cannot be altered: drop it, and recreate it later."
	recreateView = "Save the view's definition, drop it, and recreate it for the new version after the upgrade. " +
		"A restore stops at its first error, so look for other views like it."
)
