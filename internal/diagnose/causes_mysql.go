package diagnose

import "strings"

// mysqlCauses holds the server's errors and the prechecks, which match by id, title or
// description. Ids vary in spelling between releases, so patterns take their stable part.
var mysqlCauses = causeTable{
	diskFull,
	outOfMemory,

	// Stored programs and views.
	{
		code:    "group-by-desc-in-event",
		summary: "An event uses GROUP BY with ASC or DESC, which MySQL 8.0 removed.",
		fix:     "Recreate the event with the direction in an ORDER BY clause.",
		pattern: anyOf(`parsing Event .* near '(?:ASC|DESC)\b`),
	},
	{
		code:    "group-by-asc-desc",
		summary: "Routines, triggers or views use GROUP BY with ASC or DESC, which MySQL 8.0 removed.",
		fix:     "Recreate them with the direction in an ORDER BY clause.",
		pattern: anyOf(`groupByAsc`, `GROUP BY ASC`, `syntax to use near '(?:ASC|DESC)\b`),
	},
	{
		code:    "reserved-word-in-trigger",
		summary: "A trigger uses a word that the new version reserves.",
		fix:     "Recreate the trigger with the word in backticks. SHOW TRIGGERS lists a table's triggers.",
		pattern: anyOf(`(?:trigger(?: '.*')? has an error in its body|parsing Trigger).* near '` + reservedWord),
	},
	{
		code:    "reserved-word-in-routine",
		summary: "A routine or an event uses a word that the new version reserves.",
		fix:     "Recreate it with the word in backticks.",
		pattern: anyOf(`parsing (?:Routine|Event) .* near '` + reservedWord),
	},
	{
		code:    "removed-query-cache-syntax",
		summary: "Stored programs use SQL_CACHE or other query cache syntax, which MySQL 8.0 removed.",
		fix:     "Recreate them without QUERY CACHE, SQL_CACHE and SQL_NO_CACHE.",
		pattern: anyOf(`deprec\w+Syntax`, `deprec\w+ ?(?:key)?words`, `near '(?:SQL_CACHE|QUERY CACHE)`),
	},
	{
		code:    "routine-syntax",
		summary: "Routines, triggers, events or views do not parse in the new version.",
		fix:     "Recreate them in the new syntax. Most often a name has become a reserved word, and needs backticks.",
		pattern: anyOf(`routines?Syntax`, `^syntax(?:Check)?$`, `syntax check for routine`, `EmptyDotTable`, `SpecialCharactersInProcedures`,
			`Error in parsing (?:Routine|Event|View|Trigger) '`, `has an error in its body`),
	},
	{
		code:    "removed-functions",
		summary: "Stored programs, views or generated columns call functions that the new version removed.",
		fix:     "Recreate them with the functions' successors, which the quoted lines name.",
		pattern: anyOf(`removed ?Functions`),
	},
	{
		code:    "event-null-definer",
		summary: "Events or triggers have no definer.",
		fix:     "Give each event one with ALTER DEFINER = ... EVENT, and recreate each trigger with one.",
		pattern: anyOf(`NullDefiner`, `definer column`),
	},
	{
		code:    "view-column-name-too-long",
		summary: "Views have column names longer than 64 characters.",
		fix:     "Recreate the views with shorter aliases.",
		pattern: anyOf(`ViewColumnNameLength`, `view column name`),
	},

	// Tables.
	{
		code:    "auto-increment-on-float",
		summary: "FLOAT or DOUBLE columns use AUTO_INCREMENT, which MySQL 8.4 removed.",
		fix:     "Change the columns to an integer type.",
		pattern: anyOf(`AUTO_INCREMENT is not supported with`, `^columnDefinition(?:Check)?$`, `(?:FLOAT|DOUBLE).* AUTO_INCREMENT`),
		sql:     makeColumnInteger,
	},
	{
		code:    "enum-element-too-long",
		summary: "ENUM or SET columns have an element longer than 255 characters.",
		fix:     "Shorten the elements with ALTER TABLE ... MODIFY.",
		pattern: anyOf(`enumSetElement`, `ENUM/SET column`, `Too long enumeration/set value for column (?P<mention>.+?)\.?$`),
	},
	{
		code:    "non-native-partitioning",
		summary: "Partitioned tables use a storage engine without partitioning of its own, such as MyISAM.",
		fix:     "Convert the tables to InnoDB, or remove their partitioning.",
		pattern: anyOf(`non.?native.?partitioning`, `Unknown storage engine 'partition'`),
		sql:     onMySQLTable("ALTER TABLE %s ENGINE=InnoDB;"),
	},
	{
		code:    "partition-in-shared-tablespace",
		summary: "Partitions lie in a shared tablespace, which MySQL 8.0 does not allow.",
		fix:     "Move each with ALTER TABLE ... REORGANIZE PARTITION ... INTO (PARTITION ... TABLESPACE = innodb_file_per_table).",
		pattern: anyOf(`partitioned ?table.*shared ?tablespace`),
	},
	{
		code:    "partition-prefix-key",
		summary: "Tables are partitioned by a key on a column prefix, which MySQL 8.4 does not allow.",
		fix:     "Index the whole column, or partition by other columns.",
		pattern: anyOf(`partition.*prefix ?key`, `prefix key part.*partition`),
	},
	{
		code:    "old-temporal-types",
		summary: "Tables store dates and times in the format of MySQL 5.5.",
		fix:     "Rebuild the tables with ALTER TABLE ... FORCE.",
		pattern: anyOf(`old ?Temporal`),
		sql:     onMySQLTable("ALTER TABLE %s FORCE;"),
	},
	{
		code:    "fast-ddl-pending",
		summary: "Tables have pending changes from Aurora's fast DDL, which version 3 does not support.",
		fix:     "Rebuild the tables.",
		pattern: anyOf(`auroraFOD`, `Aurora fast (?:online )?DDL`),
		sql:     onMySQLTable("OPTIMIZE TABLE %s;"),
	},
	{
		code:    "dangling-fulltext-index",
		summary: "Tables keep the remains of a FULLTEXT index.",
		fix:     "Rebuild the tables.",
		pattern: anyOf(`dangling ?FULLTEXT`),
		sql:     onMySQLTable("OPTIMIZE TABLE %s;"),
	},
	{
		code:     "redundant-row-format",
		summary:  "Tables use the redundant row format, in which a new index over 767 bytes can make them inaccessible.",
		fix:      "Change the tables to the dynamic row format.",
		pattern:  anyOf(`Creating indexes larger than 767`),
		sql:      onMySQLTable("ALTER TABLE %s ROW_FORMAT=DYNAMIC;"),
		advisory: true,
	},
	{
		code:    "unsupported-index",
		summary: "Indexes are too large for their row format or column, or are of a kind that the new version refuses.",
		fix:     "Drop or recreate the indexes. For the limit of 767 bytes, ALTER TABLE ... ROW_FORMAT=DYNAMIC is enough.",
		pattern: anyOf(`IndexTooLarge`, `IndexLengthLimit`, `index larger than 767`, `PrefixIndexOnGeometry`, `FtsSpaceIdZero`),
	},
	{
		code:    "column-default-not-allowed",
		summary: "BLOB, TEXT, GEOMETRY or JSON columns have a default value.",
		fix:     "Remove it with ALTER TABLE ... ALTER COLUMN ... DROP DEFAULT.",
		pattern: anyOf(`cannot ?have ?default`, `can't have a default value`),
	},
	{
		code:    "foreign-key-name-too-long",
		summary: "Foreign keys have names longer than 64 characters.",
		fix:     "Drop the foreign keys, and add them again with shorter names.",
		pattern: anyOf(`foreignKeyLength`, `foreign key (?:constraint )?name.* (?:longer|too long)`, `Identifier name '(?P<mention>.*_ibfk_\d+)' is too long`),
	},
	{
		code:    "invalid-utf8-text",
		summary: "Comments or names hold characters that are not valid utf8mb3.",
		fix:     "Replace the comments or names.",
		pattern: anyOf(`InvalidUtf8mb3`, `invalid utf8(?:mb3)? character string`),
	},
	{
		code:    "circular-tablespace-path",
		summary: "The paths of tablespace files hold circular directory references.",
		fix:     "Move the tables to tablespaces of their own with ALTER TABLE ... TABLESPACE = innodb_file_per_table.",
		pattern: anyOf(`circular ?Directory`),
	},
	{
		code:    "dictionary-inconsistency",
		summary: "InnoDB's dictionary and the tables' definitions disagree.",
		fix:     "Dump, drop and reload the tables. If that fails, ask AWS Support.",
		pattern: anyOf(`schema ?Inconsistenc`, `engineMixup`, `MismatchedMetadata`, `Column definition mismatch`, `checkTableMysqlSchema`, `belong to a different engine`,
			`Cannot open datafile for read-only: '\./[^/]+/`),
	},
	tableNeedsRepair,

	// Names.
	{
		code:    "dictionary-table-name-conflict",
		summary: "Tables in the mysql schema have names that the new data dictionary needs.",
		fix:     "Rename or drop the tables.",
		pattern: anyOf(`^mysqlSchema(?:Check)?$`, `mysql schema conflicting`, `DD will create \.ibd file with same name`),
		sql:     renameMySQLTable(setAside),
	},
	{
		code:    "lower-case-table-names",
		summary: "Names hold capitals although lower_case_table_names is 1, or the parameter differs between the versions.",
		fix:     "Give lower_case_table_names the same value in both parameter groups. To use 1, first rename the objects to lower case while it is 0.",
		pattern: anyOf(`lower_case_table_names`),
		sql:     renameMySQLTable(strings.ToLower),
	},
	{
		code:    "sys-schema-type-mismatch",
		summary: "Objects in the sys schema are of another type than MySQL expects.",
		fix:     "Rename or drop the objects.",
		pattern: anyOf(`SysSchemaObjectTypeMismatch`, `type mismatch for sys schema`),
		sql:     renameMySQLTable(setAside),
	},
	{
		code:    "invalid-or-orphaned-objects",
		summary: "Objects have invalid or duplicate names, or belong to a schema that is gone.",
		fix:     "Rename or drop the objects.",
		pattern: anyOf(`DuplicateTriggers`, `Invalid57Names`, `Orphaned ?(?:Routines|Objects|Events)`),
	},

	// The server.
	{
		code:    "prepared-xa-transaction",
		summary: "There are XA transactions in the prepared state.",
		fix:     "List them with XA RECOVER, and end each with XA COMMIT or XA ROLLBACK.",
		pattern: anyOf(`XA ?Transaction`),
	},
	{
		code:    "ddl-in-progress",
		summary: "DDL statements are running, or await recovery.",
		fix:     "Let them finish and try again. If the DDL log tables stay filled, ask AWS Support.",
		pattern: anyOf(`DDL ?Recovery`),
	},
	{
		code:    "master-user-missing",
		summary: "The master user is missing.",
		fix:     "Recreate it by setting the master password again.",
		pattern: anyOf(`CheckForMasterUser`),
	},
	{
		code:    "memcached-option",
		summary: "The memcached plugin is installed, and MySQL 8.4 removed it.",
		fix:     "Remove the MEMCACHED option from the instance's option group.",
		pattern: anyOf(`memcached.?plugin`),
	},
	{
		code:    "unsupported-plugin",
		summary: "Plugins or components are installed that the new version does not support.",
		fix:     "Remove them with UNINSTALL PLUGIN or UNINSTALL COMPONENT.",
		pattern: anyOf(`Unsupported ?(?:Plugins|Components)`, `^pluginUsage`, `Plugin (?P<object>\S+) loaded in the engine`),
	},
	{
		code:    "removed-sql-mode",
		summary: "sql_mode holds flags that the new version removed.",
		fix:     "Remove the flags from sql_mode in the new version's parameter group. Stored programs lose them by themselves.",
		pattern: anyOf(`\b(?P<object>NO_AUTO_CREATE_USER|DB2|MAXDB|MSSQL|MYSQL323|MYSQL40|ORACLE|POSTGRESQL|NO_(?:FIELD|KEY|TABLE)_OPTIONS)(?:,|' to 'sql_mode')`,
			`to 'sql_mode'`, `(?:sqlMode|maxdb)Flag`, `obsolete .*sql_mode`),
	},
	{
		code:    "removed-parameter",
		summary: "Parameters are set that the new version removed, or to values that it refuses.",
		fix:     "Reset them in the parameter group.",
		pattern: anyOf(`unknown (?:variable|option) '-*(?P<object>[^'=]+)`, `Error while setting value '.*' to '(?P<object>[^']+)'`,
			`removedSys(?:Log)?Vars`, `Removed system variables`, `sysvarAllowedValues`),
	},
	{
		code:    "unclean-shutdown",
		summary: "The old server was not shut down cleanly, and the new one cannot replay its redo log.",
		fix:     "Set innodb_fast_shutdown to 0 or 1, reboot, and try again when the database is quiet.",
		pattern: anyOf(`Upgrade (?:is not supported )?after a crash`),
	},
	{
		code:    "skipped-major-version",
		summary: "The new server cannot open data from this version, as happens when a major version is skipped.",
		fix:     "Upgrade one major version at a time: 5.7, 8.0, 8.4.",
		pattern: anyOf(`Cannot open datafile for read-only: '(?:\./)?mysql\.ibd'`, `Cannot upgrade from \d+ to \d+`, `Upgrad\w+ .*from .*version.* is not supported`),
	},

	// What the prechecks usually report as a warning or a notice.
	{
		code:     "utf8mb3-charset",
		summary:  "Objects use the deprecated utf8mb3 character set.",
		fix:      "Convert them to utf8mb4 when convenient.",
		pattern:  anyOf(`^utf8mb3(?:Check)?$`, `Usage of utf8mb3`),
		advisory: true,
	},
	{
		code:     "zero-dates",
		summary:  "Zero dates are allowed or used as defaults, which strict SQL modes refuse.",
		fix:      "Replace zero dates with valid ones or NULL.",
		pattern:  anyOf(`zero ?Date`),
		advisory: true,
	},
	{
		code:     "reserved-keywords",
		summary:  "Objects have names that the new version reserves.",
		fix:      "Put the names in backticks in every query, or rename the objects.",
		pattern:  anyOf(`^reservedKeywords`, `names conflicting with new reserved keywords`),
		advisory: true,
	},
	{
		code:     "authentication-plugin",
		summary:  "The new version changes the default authentication method, or deprecates one in use.",
		fix:      "Check that your clients support caching_sha2_password, and move accounts to it.",
		pattern:  anyOf(`default ?Authentication`, `authMethodUsage`, `deprecatedDefaultAuth`, `user authentication methods`),
		advisory: true,
	},
	{
		code:     "new-parameter-defaults",
		summary:  "Parameters have other defaults in the new version.",
		fix:      "Set those whose old values you rely on in the new version's parameter group.",
		pattern:  anyOf(`sysVarsNewDefaults`, `variables with new default values`),
		advisory: true,
	},
	{
		code:     "removed-privileges",
		summary:  "Accounts hold privileges that the new version removes.",
		fix:      "Grant their successors after the upgrade.",
		pattern:  anyOf(`invalidPrivileges`, `privileges that will be removed`),
		advisory: true,
	},
	{
		code:     "undo-backlog",
		summary:  "There is much undo to purge or roll back, which lengthens the outage.",
		fix:      "End long transactions, and wait for RollbackSegmentHistoryListLength to fall to 100,000 or less.",
		pattern:  anyOf(`Rollback ?Segment ?History`, `UncommittedRowModifications`),
		advisory: true,
	},
}

// reservedWord matches the words that MySQL 8.0 and 8.4 began to reserve.
const reservedWord = `(?:ARRAY|CUBE|CUME_DIST|DENSE_RANK|EMPTY|EXCEPT|FIRST_VALUE|FUNCTION|GROUPING|GROUPS|INTERSECT|JSON_TABLE|LAG|` +
	`LAST_VALUE|LATERAL|LEAD|MANUAL|MEMBER|NTH_VALUE|NTILE|OF|OVER|PARALLEL|PERCENT_RANK|QUALIFY|RANK|RECURSIVE|ROWS?|ROW_NUMBER|` +
	`SYSTEM|TABLESAMPLE|WINDOW)\b`
