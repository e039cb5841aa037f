package diagnose

import (
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
)

const (
	cannot      = "Database instance is in a state that cannot be upgraded: "
	rolledBack  = "The DB engine version upgrade failed. The engine version upgrade rollback succeeded."
	started     = "The engine version upgrade started."
	hasUpgraded = "Database cluster engine major version has been upgraded."

	canceledByFailover = "The minor version upgrade for DB cluster app was canceled because a failover occurred on the associated global database. " +
		"The DB cluster is now running engine version 15.10. Retry the upgrade when the global database is available."
	externalReplication  = "Creation of blue/green deployment failed due to external replication on the blue primary instance"
	incompatibleSettings = "Creation of blue/green deployment failed due to incompatible parameter settings. See the guide, then delete and recreate the blue/green deployment."
)

func TestEventsWithoutALogAreExplainedFromAFile(t *testing.T) {
	for message, fix := range map[string]string{canceledByFailover: "global database", externalReplication: "pg_replication_slots", incompatibleSettings: "pg_replication_slots"} {
		var d Diagnosis
		err := d.ReadLog("events.txt", strings.NewReader(message+"\n"))
		if found := d.Findings(); err != nil || len(found) != 1 || !d.Failed() || !strings.Contains(found[0].Fix, fix) {
			t.Errorf("%q gives %+v, %v", message, found, err)
		}
	}
}

func TestKindsOfEvent(t *testing.T) {
	kinds := map[string][]string{
		"failure": {
			cannot + "x", rolledBack,
			"Database cluster is in a state that cannot be upgraded: Upgrade prechecks failed.",
			"The DB instance is in a state that can't be upgraded. x",
			"The DB instance is in a state that can’t be upgraded",
			"Unable to upgrade DB cluster a because the instance b has a status of stopped. Resolve the issue or delete the instance and try again.",
			"The pre-check for the database cluster engine version upgrade failed or timed out.",
			"Unable to perform a major version upgrade", "Unable to patch the primary DB cluster", "the instance could not be upgraded",
			"PreUpgrade checks failed: x", canceledByFailover, externalReplication, incompatibleSettings,
		},
		"start": {
			started, "Database cluster engine major version upgrade started. Cluster remains online.",
			"Database cluster engine version upgrade started.", "The pre-check started for the DB engine version upgrade.",
			"Upgrade preparation in progress: Starting online upgrade prechecks.", "Upgrade in progress: Performing online pre-upgrade checks.",
		},
		"success": {
			hasUpgraded, "Database cluster engine version has been upgraded.", "Database cluster major version has been upgraded",
			"The engine version upgrade finished.", "Database instance engine minor version upgrade complete. Previous version: 1. New version: 2.",
		},
		"other": {
			"We were unable to upgrade your DB cluster operating system. You can wait for the next maintenance window, or you can upgrade your DB cluster operating system manually.",
			"", "DB instance shutdown.", "The downtime started for the DB instance.", "The post-upgrade tasks are in progress.",
			"The pre-check finished for the DB engine version upgrade.", "Upgrade preparation in progress: Completed online upgrade prechecks.",
			"Waiting for the DB engine version upgrade to finish on the primary DB instance.",
			"Delaying database engine upgrade since this instance has read replicas that need to be upgraded first.",
			"Upgrade in progress: Creating pre-upgrade snapshot [preupgrade-failed-orders].", "Upgrade in progress: Upgrading database objects.",
			"Upgrade in progress: Purging undo records for old row versions. Records remaining: 5", "Multi-AZ instance failover completed",
		},
	}
	for kind, messages := range kinds {
		for _, message := range messages {
			for _, variant := range []string{message, strings.ToUpper(message), strings.TrimSuffix(message, ".") + " (more)"} {
				e := database.Event{Message: variant}
				if IsFailure(e) != (kind == "failure") || IsStart(e) != (kind == "start") || IsSuccess(e) != (kind == "success") {
					t.Errorf("%q: failure %v, start %v, success %v; want %s", variant, IsFailure(e), IsStart(e), IsSuccess(e), kind)
				}
			}
		}
	}
}

func TestReadEvents(t *testing.T) {
	tests := []struct {
		example
		messages []string
	}{
		{example{name: "bare failure", want: []string{"blocker upgrade-failed-see-log"}, says: []string{"Logs & events"}}, []string{started, rolledBack}},
		{example{name: "the more exact of two", want: []string{"blocker precheck-failed-see-log"}}, []string{rolledBack, cannot + "PreUpgrade checks failed"}},
		{example{name: "a log names the cause", files: one(errorLog(preparedXA, aborting)), want: []string{"blocker prepared-xa-transaction"}}, []string{rolledBack}},
		{example{name: "unknown reason", want: []string{"blocker unrecognised-failure"}, says: []string{"too many gizmos"}}, []string{cannot + "too many gizmos"}},
		{example{name: "retried with success"}, []string{started, rolledBack, started, hasUpgraded}},
		{example{name: "finished is no retry", want: []string{"blocker upgrade-failed-see-log"}}, []string{rolledBack, "The engine version upgrade finished."}},
		{
			example{name: "stopped instance", want: []string{"blocker instance-blocks-upgrade: b"}},
			[]string{"Unable to upgrade DB cluster a because the instance b has a status of stopped."},
		},
		{
			example{name: "restore error", want: []string{"blocker view-on-changed-catalog: public.busy"}, says: []string{`DROP VIEW "public"."busy";`}},
			[]string{cannot + `pg_restore: from TOC entry 2; 1259 1 VIEW busy app pg_restore: error: could not execute query: ` +
				`ERROR: column reference "query_id" is ambiguous LINE 3: x Command was: CREATE VIEW "public"."busy" AS`},
		},
		{
			example{name: "two reasons", want: []string{"blocker unknown-type-columns", "blocker logical-replication-slots"}},
			[]string{cannot + "PreUpgrade checks failed: The instance could not be upgraded because the 'unknown' data type is used. " +
				"The instance could not be upgraded because it has one or more logical replication slots."},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var events []database.Event
			for i, message := range test.messages { // newest first
				events = append([]database.Event{{Source: "orders", Time: time.Unix(int64(i), 0), Message: message}}, events...)
			}
			var d Diagnosis
			d.ReadEvents(events)
			for _, f := range test.files {
				if err := d.ReadLog(f.name, strings.NewReader(f.text)); err != nil {
					t.Fatal(err)
				}
			}
			test.check(t, d.Findings())
			for _, f := range d.Findings() {
				if (f.Resource == "orders") != (f.Source == "events") {
					t.Errorf("resource %q from source %q", f.Resource, f.Source)
				}
			}
		})
	}
}
