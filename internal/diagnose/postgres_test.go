package diagnose

import "testing"

const (
	passedChecks = "Performing Consistency Checks\n-----------------------------\nChecking cluster versions      ok\n" +
		"Checking for prepared transactions      ok\nChecking for reg* data types in user tables      ok\n"
	banner      = "-------\n  pg_upgrade run on Fri Dec 25 10:34:55 2026\n-------\n\n"
	serverError = "2026-12-25 10:33:18 UTC:[local]:rdsadmin@shop:[572]:"
)

// failedWith is an internal log whose last check lists its objects in a file.
func failedWith(title, report, list string) file {
	return file{"error/pg_upgrade_internal.log.17", passedChecks + title + "      fatal\n\n" + report + "\nA list is in the file:\n    /rdsdbdata/" + list + "\n"}
}

var postgresExamples = []example{
	{
		name: "unknown check with its list",
		files: []file{
			failedWith("Checking for uses of gizmos", "Your installation contains gizmos.\nReplace them with widgets.", "gizmo_indexes.txt"),
			{"error/gizmo_indexes.txt.1766658000", "In database: shop\n  public.by_ip\n"},
		},
		want: []string{"blocker unrecognised-failure: public.by_ip"},
		says: []string{"Checking for uses of gizmos", "Replace them with widgets", "Database: shop", "error/pg_upgrade_internal.log.17"},
	},
	{
		name:  "unknown check with a list of bare names",
		files: []file{failedWith("Checking for odd roles", "Your installation contains odd roles.", "odd_roles.txt"), {"odd_roles.txt.17", "alice\nbob\n"}},
		want:  []string{"blocker unrecognised-failure: alice, bob"},
	},
	{
		name:  "list that was not given",
		files: []file{failedWith("Checking for tables WITH OIDS", "Reworded.", "tables_with_oids.txt")},
		want:  []string{"blocker tables-with-oids"},
		says:  []string{"tables_with_oids.txt, which was not read"},
	},
	{
		name: "known and unknown data types at once",
		files: []file{
			{"log", passedChecks + "Checking data type usage      failed check: Checking for reg* data types in user tables\n" +
				"failed check: Checking for removed \"money\" data type in user tables\nData type checks failed: \n" +
				"Your installation contains one of the reg* data types.\nThe file:\n    /x/tables_using_reg.txt\n" +
				"Your installation contains the \"money\" data type.\nThe file:\n    /x/tables_using_money.txt\n"},
			{"tables_using_money.txt", "In database: a\n  s.t.price\n"},
			{"tables_using_reg.txt", "In database: a\n  s.t.fn\n"},
		},
		want: []string{"blocker reg-data-types: s.t.fn", "blocker unrecognised-failure: s.t.price"},
	},
	{
		name:  "step that breaks off for another reason than its title",
		files: one(passedChecks + "Checking for prepared transactions      SQL command failed\nSELECT 1\nERROR:  permission denied for table \"pg_x\"\n"),
		want:  []string{"blocker unrecognised-failure: pg_x"},
	},
	{
		name:  "paste without padding, indented",
		files: one("See this:\n\n    Checking cluster versions ok\n    Checking for prepared transactions The source cluster contains prepared transactions\n"),
		want:  []string{"blocker prepared-transactions"},
	},
	{
		name:  "message before the only mark",
		files: one("lc_collate values for database \"postgres\" do not match:  old \"C\", new \"en_US\"\nFailure, exiting\n"),
		want:  []string{"blocker cluster-settings-mismatch: postgres"},
	},
	{
		name:  "pointer to a log that was not given",
		files: one(passedChecks + "Restoring database schemas in the new cluster\n\n*failure*\nConsult the last few lines of \"pg_upgrade_dump_7.log\" for\nthe probable cause of the failure.\n"),
		want:  []string{"blocker unspecified-pg-upgrade-failure"},
		says:  []string{"pg_upgrade_dump_7.log"},
	},
	{
		name:  "only the last run of an appended log counts",
		files: one(banner + failedWith("Checking for tables WITH OIDS", "", "tables_with_oids.txt").text + banner + passedChecks + "Upgrade Complete\n"),
	},
	{
		name:  "log that is still being written",
		files: []file{{"a", passedChecks + "Creating dump of database schemas\n  error\n  failed not\n"}, {"b", serverError + "ERROR:  odd\n"}},
		want:  []string{"warning log-incomplete"},
	},
	{
		name:  "server errors in a run that completed",
		files: []file{{"a", passedChecks + "Upgrade Complete\n"}, {"b", serverError + "ERROR:  out of memory\n"}},
	},
	{
		name:  "an application's errors in an everyday log",
		files: one("2026-12-25 10:33:18 UTC:10.0.0.1(5):app@shop:[5]:ERROR:  duplicate key value\n"),
	},
	{
		name: "warnings of a success",
		files: []file{
			{"log", passedChecks + "Checking for hash indexes      warning\n\nYour installation contains hash indexes.  The file\n    reindex_hash.sql\nwill do.\n" +
				"Checking for gizmos      warning\nGizmos are slow now.\nUpgrade Complete\n"},
			{"reindex_hash.sql", "\\connect shop\nREINDEX INDEX \"public\".\"a.b\";\n"},
		},
		want: []string{"warning hash-indexes: public.a.b", "warning unrecognised-warning"},
		says: []string{`REINDEX INDEX "public"."a.b";`},
	},
	{
		name: "subscriptions, renamed",
		files: one("The replication origin is missing for database:\"shop\" subscription:\"a\"\n" +
			"The table sync state \"d\" is not allowed for database:\"shop\" subscription:\"b\" schema:\"public\" relation:\"t\"\n"),
		want: []string{"blocker subscription-state: a, b, public.t"},
	},
	{
		name:  "libraries in the layout of 9.6",
		files: one("Could not load library \"$libdir/chkpass\"\nERROR:  could not access file \"$libdir/chkpass\": No such file or directory\n\n"),
		want:  []string{"blocker missing-library: $libdir/chkpass"},
	},
	{
		name: "restore in the wording before 12",
		files: one("pg_restore: creating VIEW \"public.locks\"\npg_restore: [archiver (db)] Error while PROCESSING TOC:\n" +
			"pg_restore: [archiver (db)] Error from TOC entry 185; 1259 16385 VIEW locks app\n" +
			"pg_restore: [archiver (db)] could not execute query: ERROR:  column a.waiting does not exist\n    Command was: \nCREATE VIEW \"public\".\"locks\" AS\n"),
		want: []string{"blocker view-on-removed-catalog-column: public.locks"},
	},
	{
		name: "unknown restore error in both logs",
		files: []file{
			{"dump", "pg_restore: creating INDEX \"public.i\"\npg_restore: error: could not execute query: ERROR:  operator class \"x\" is gone\nCommand was: CREATE INDEX \"i\" ON \"public\".\"t\"\n"},
			{"server", serverError + "ERROR:  operator class \"x\" is gone at character 7\n"},
		},
		want: []string{"blocker unrecognised-failure: public.i"},
		says: []string{`operator class "x" is gone`},
	},
	{
		name: "grant on a removed function",
		files: one("pg_restore: error: could not execute query: ERROR:  function pg_catalog.pg_start_backup(text) does not exist\n" +
			"Command was: GRANT ALL ON FUNCTION \"pg_catalog\".\"pg_start_backup\"(\"label\" \"text\") TO \"app\";\n"),
		want: []string{"blocker grant-on-removed-catalog-object: pg_catalog.pg_start_backup"},
	},
	{
		name: "a crash gives way to its cause",
		files: []file{
			{"dump", "pg_restore: error: could not execute query: server closed the connection unexpectedly\n"},
			{"server", "2026-12-25 10:33:18 UTC::@:[5]:LOG:  server process (PID 7) was terminated by signal 9: Killed\n"},
		},
		want: []string{"blocker out-of-memory"},
	},
	{
		name: "precheck with an unknown, wrapped reason",
		files: one("Upgrade could not be run on Tue Jun 09 04:53:47 2026\n- Following usages in database 'it's' need to be corrected before upgrade:\n" +
			"-- Gizmos are\nin use. Drop these: [\"g1\",\"g2\"].\n- The instance can't be upgraded while the database has pglogical nodes.\n\n---- END OF LOG ----\n"),
		want: []string{"blocker unrecognised-failure: g1, g2, it's", "blocker pglogical-nodes"},
		says: []string{"Gizmos are in use"},
	},
}

func TestPostgres(t *testing.T) { runExamples(t, postgresExamples) }

func TestNamesInSQLAreQuoted(t *testing.T) {
	list := func(name, text string) []file { return []file{{name, text}} }
	runExamples(t, []example{
		{
			name:  "quotes and percent signs",
			files: list("tables_using_reg.txt", "In database: a\"b\n  s.t\"; DROP TABLE x; --.100%s\n"),
			want:  []string{`blocker reg-data-types: s.t"; DROP TABLE x; --.100%s`},
			says:  []string{`\connect "a""b"`, `ALTER TABLE "s"."t""; DROP TABLE x; --" ALTER COLUMN "100%s" TYPE text`},
		},
		{
			name:  "dots are left to the catalog",
			files: list("tables_with_oids.txt", "In database: host=evil\n  v1.2.it's\n"),
			want:  []string{"blocker tables-with-oids: v1.2.it's"},
			says:  []string{`\connect -reuse-previous=on "dbname='host=evil'"`, `= 'v1.2.it''s' \gexec`},
		},
		{
			name:  "control characters",
			files: list("pg_role_prefix.txt", "pg_a\x07\\b (oid=1)\n"),
			want:  []string{`blocker pg-prefixed-roles: pg_a\b`},
			says:  []string{`ALTER ROLE U&"pg_a\0007\005Cb"`},
		},
		{
			name:  "backticks",
			files: one(`{"id": "auroraFODUpgradeCheck", "detectedProblems": [{"level": "Error", "dbObject": "a.b` + "`" + `c"}]}`),
			want:  []string{"blocker fast-ddl-pending: a.b`c"},
			says:  []string{"OPTIMIZE TABLE `a`.`b``c`;"},
		},
	})
}
