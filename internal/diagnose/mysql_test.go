package diagnose

import (
	"strings"
	"testing"
)

func errorLog(lines ...string) string {
	return "2026-12-25T10:39:57.548101Z 0 " + strings.Join(lines, "\n2026-12-25T10:39:57.548101Z 0 ") + "\n"
}

const (
	starting80 = "[System] [MY-010116] [Server] /bin/mysqld (mysqld 8.0.33) starting as process 1"
	upgrading  = "[System] [MY-011012] [Server] Starting upgrade of data directory."
	preparedXA = "[ERROR] [MY-013527] [InnoDB] Upgrade cannot proceed due to an existing prepared XA transaction."
	aborting   = "[ERROR] [MY-010119] [Server] Aborting"
	ready      = "[System] [MY-010931] [Server] /bin/mysqld: ready for connections."

	unknownCheck = `{"id": "gizmoCheck", "title": "Usage of gizmos", "status": "OK", "description": "Replace them.", "detectedProblems": [` + "\n" +
		`{"level": "Error", "dbObject": "shop.caf\u00e9", "description": "is a \"gizmo\""},` + "\n" +
		`{"level": "Warning", "dbObject": "shop.b", "description": "may be one"}]}`
	prePatchSections = "1) Usage of utf8mb3 charset\n\tshop.t.c - column's default character set: utf8\n\n" +
		"2) Usage of removed functions\n\tshop.p - PROCEDURE uses removed function PASSWORD\n\n3) Gizmos\n\tshop.g - is a gizmo\n\n"
)

var mysqlExamples = []example{
	{
		name: "unknown errors of one kind",
		files: one(errorLog(starting80, upgrading, "[ERROR] [MY-019999] [Server] Table 'shop.a' is a gizmo.",
			"[ERROR] [MY-019999] [Server] Table 'shop.b' is a gizmo.", "[ERROR] [MY-010348] [Server] Error in reading file ./shop/c@002dd.frm", aborting)),
		want: []string{"blocker unrecognised-failure: a, b, c-d"},
		says: []string{"is a gizmo", "Database: shop"},
	},
	{
		name:  "rollback to the old version",
		files: one(errorLog(starting80, upgrading, preparedXA, aborting, "[Note] /bin/mysqld (mysqld 5.7.44) starting as process 2", "[Note] /bin/mysqld: ready for connections.")),
		want:  []string{"blocker prepared-xa-transaction"},
	},
	{
		name:  "second attempt succeeds",
		files: one(errorLog(starting80, upgrading, preparedXA, aborting, starting80, upgrading, ready)),
	},
	{
		name:  "refused parameter after everyday lines",
		files: one(errorLog(ready, "[ERROR] [MY-000067] [Server] unknown variable 'tx_isolation=x'.", aborting)),
		want:  []string{"blocker removed-parameter: tx_isolation"},
	},
	{
		name:  "everyday log",
		files: one(errorLog("[ERROR] [MY-010584] [Repl] Replica I/O failed", "[Note] [MY-010914] [Server] Aborted connection 5")),
	},
	{
		name:  "abort without a reason",
		files: one(errorLog(starting80, aborting)),
		want:  []string{"blocker upgrade-failed-see-log"},
	},
	{
		name:  "upgradeFailure.log in an unknown layout",
		files: []file{{"upgradeFailure.log", "Something about shop.t went wrong\n"}},
		want:  []string{"blocker unrecognised-failure"},
		says:  []string{"Something about shop.t went wrong"},
	},
	{
		name:  "unknown check",
		files: one(unknownCheck),
		want:  []string{"blocker unrecognised-failure: shop.café", "warning unrecognised-warning: shop.b"},
		says:  []string{"Usage of gizmos (gizmoCheck)", "Replace them"},
	},
	{
		name: "one long line with sorted keys",
		files: one(`{"checksPerformed":[` + strings.Repeat(`{"detectedProblems":[],"id":"a","status":"OK","title":"b \\"},`, 5000) +
			`{"detectedProblems":[{"dbObject":"a.t","description":"x","level":"Error"}],"id":"oldTemporalCheck"}],"errorCount":1}`),
		want: []string{"blocker old-temporal-types: a.t"},
	},
	{
		name:  "unescaped quotes and braces",
		files: one("{\n\"id\": \"routinesSyntaxCheck\",\n\"detectedProblems\": [{\n\"description\": \"token \"rank\" in { x\",\n\"level\": \"Error\",\n\"dbObject\": \"a.p\"\n}]\n}"),
		want:  []string{"blocker routine-syntax: a.p"},
	},
	{
		name:  "cut inside a name",
		files: one(`{"checksPerformed": [{"id": "oldTemporalCheck", "detectedProblems": [{"level": "Error", "dbObject": "a.t"}, {"level": "Error", "dbObject": "a.ord`),
		want:  []string{"blocker old-temporal-types: a.t"},
	},
	{
		name:  "cut before any error",
		files: one(`{"checksPerformed": [{"id": "oldTemporalCheck", "title": "x", "status": "OK", "detectedProblems": []},`),
		want:  []string{"warning log-incomplete"},
	},
	{
		name:  "problem without its check",
		files: one("\"level\": \"Error\",\n\"dbObject\": \"a.t\",\n\"description\": \"contains dangling FULLTEXT index\"\n"),
		want:  []string{"blocker dangling-fulltext-index: a.t"},
	},
	{
		name:  "totals alone",
		files: one("],\n\"errorCount\": 2,\n\"warningCount\": 0,\n\"noticeCount\": 0\n}"),
		want:  []string{"blocker precheck-failed-see-log"},
	},
	{
		name:  "known sections account for the errors",
		files: one(prePatchSections + "Errors: 1\nWarnings: 2\nDatabase Objects Affected: 3\n"),
		want:  []string{"blocker removed-functions: shop.p", "warning utf8mb3-charset: shop.t.c", "warning unrecognised-warning: shop.g"},
	},
	{
		name:  "an error is left for the unknown section",
		files: one(prePatchSections + "Errors: 2\nWarnings: 1\n"),
		want:  []string{"blocker removed-functions: shop.p", "blocker unrecognised-failure: shop.g", "warning utf8mb3-charset: shop.t.c"},
	},
	{
		name:  "no errors in the totals",
		files: one(prePatchSections + "Errors: 0\nWarnings: 3\n"),
		want:  []string{"warning utf8mb3-charset: shop.t.c", "warning removed-functions: shop.p", "warning unrecognised-warning: shop.g"},
	},
	{
		name:  "section without objects",
		files: one("22) DB instance must have enough free disk space\n\tAdd 2 GiB.\n"),
		want:  []string{"blocker disk-full"},
	},
}

func TestMySQL(t *testing.T) { runExamples(t, mysqlExamples) }
