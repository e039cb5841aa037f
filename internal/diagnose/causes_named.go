package diagnose

// The causes below are table entries like any other. They have names because both engines share
// them, or because a parser refers to them, as when the layout of a file alone tells the cause.

var (
	diskFull = &cause{
		code:    "disk-full",
		summary: "There was not enough free storage for the upgrade.",
		fix:     "Add storage or free some. On Aurora, temporary space comes with the instance class, so choose a larger one.",
		pattern: anyOf(`(?:relation "(?P<object>.+?)"[: ].*)?(?:No space left on device|Disk quota exceeded)`, `disk is full`, `error number 28\b`,
			`(?:enough|insufficient) (?:free )?(?:disk space|storage)`),
	}
	outOfMemory = &cause{
		code:    "out-of-memory",
		summary: "The upgrade ran out of memory.",
		fix: "Try again on a larger instance class. On PostgreSQL, millions of large objects are the usual reason: " +
			"remove the orphans with vacuumlo, and allow 32 GB for 25 million.",
		pattern: anyOf(`out of memory`, `cannot allocate memory`, `terminated by signal 9\b`),
	}

	postfixOperators = &cause{
		code:    "postfix-operators",
		summary: "There are user-defined postfix operators, which PostgreSQL 14 removed.",
		fix:     "Replace their uses with function calls or prefix operators, and drop them.",
		pattern: anyOf(`user.defined.postfix.op`, `postfix operators are not supported`),
		lists:   []string{"postfix_ops.txt"},
		sql:     dropPostfixOperator,
	}
	polymorphicFunctions = &cause{
		code:    "polymorphic-functions",
		summary: "Aggregates or operators use built-in array functions whose argument types changed in PostgreSQL 14.",
		fix:     "Save their definitions and drop them. After the upgrade, recreate them with anycompatiblearray and anycompatible.",
		pattern: anyOf(`polymorphic functions`, `incompatible_polymorphics`, `^(?:AGGREGATE|OPERATOR): function .*\(.*any(?:array|element).*\) does not exist`),
		lists:   []string{"incompatible_polymorphics.txt"},
		sql:     dropBySignature,
	}
	missingLibrary = &cause{
		code:    "missing-library",
		summary: "Functions need a library that the new version does not have.",
		fix: "Update the extension that owns the library with ALTER EXTENSION ... UPDATE, or drop it if the new version does not offer it. " +
			"SELECT oid::regprocedure, probin FROM pg_proc WHERE probin IS NOT NULL shows which functions use it.",
		pattern: anyOf(`loadable.libraries`, `presence of required libraries`, `^LOAD: (?P<object>.+)`,
			`^(?:FUNCTION: )?could not (?:access file|load library) "(?P<object>\$libdir[^"]+)"`),
		lists: []string{"loadable_libraries.txt"},
	}
	unconsumedSlots = &cause{
		code:    "logical-slot-unconsumed-wal",
		summary: "Logical replication slots are invalid, or hold changes that their consumers have not read.",
		fix:     "Stop writes and let the consumers catch up. Drop a slot only if it is invalid or its consumer can start afresh.",
		pattern: anyOf(`logical replication slots that can(?:not|'t) be upgraded`, `for.valid.(?:logical replication )?slots`),
		lists:   []string{"invalid_logical_slots.txt", "invalid_logical_replication_slots.txt"},
		sql:     dropSlot,
	}
	invalidSubscriptions = &cause{
		code:    "subscription-state",
		summary: "Subscriptions have no replication origin, or have tables that are still being synchronised.",
		fix:     "Wait until every table in pg_subscription_rel is in state r, or drop the subscriptions and recreate them after the upgrade.",
		pattern: anyOf(`subscriptions without origin`, `subscription.state`),
		lists:   []string{"subs_invalid.txt"},
	}
	prefixedRoles = &cause{
		code:    "pg-prefixed-roles",
		summary: "Role names start with pg_, which is reserved for system roles.",
		fix:     "Rename the roles. Renaming clears an MD5 password, so set it again.",
		pattern: anyOf(`role(?:s| names?) (?:starting|starts?) with ['"]?pg_`, `pg_role_prefix`),
		lists:   []string{"pg_role_prefix.txt"},
		sql:     renameRole,
	}
	invalidDatabase = &cause{
		code:    "invalid-database",
		summary: "A database cannot be connected to: an interrupted DROP DATABASE left it invalid, or it refuses connections.",
		fix:     "Look at datconnlimit in pg_database. At -2 the database is invalid and can only be dropped; otherwise allow connections to it.",
		pattern: anyOf(`invalid database "(?P<object>.+?)"(?:\s|$)`, `invalid databases?\b`, `datconnlimit`),
		lists:   []string{"databases_cannot_connect_to.txt"},
		sql:     dropInvalidDatabase,
	}
	closedDatabase = &cause{
		code:    "database-disallows-connections",
		summary: "Databases do not allow connections, so pg_upgrade cannot read them.",
		fix:     "Allow connections to the databases, or drop them.",
		pattern: anyOf(`databases must allow connections`, `database "(?P<object>.+?)" is not currently accepting connections`,
			`databases? (?:do not|does not|don't) allow connections`, `check_proper_datallowconn`),
		lists: []string{"databases_with_datallowconn_false.txt"},
		sql:   onName("ALTER DATABASE %s ALLOW_CONNECTIONS true;"),
	}
	outdatedExtensions = &cause{
		code:     "extensions-need-update",
		summary:  "Extensions have newer versions, and RDS does not update them.",
		fix:      "Run ALTER EXTENSION ... UPDATE for each row of pg_available_extensions whose installed_version is not its default_version.",
		pattern:  anyOf(`extensions that should be updated`, `for extension updates`),
		lists:    []string{"update_extensions.sql"},
		sql:      onName("ALTER EXTENSION %s UPDATE;"),
		advisory: true,
	}

	tableNeedsRepair = &cause{
		code:    "table-needs-repair",
		summary: "Tables or views did not pass MySQL's check for upgrade.",
		fix:     "Run CHECK TABLE ... FOR UPGRADE on each, then rebuild, reload or drop it as the answer says.",
		pattern: anyOf(`checkTable(?:Output|Command)`, `check table x for upgrade`, `Table '.*' repair failed`, `View is no more valid`),
	}
)
