package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
)

// A cause is a known reason for a failure or a warning. Parsers find failures without it: the
// table only adds the code and the fix.
type cause struct {
	code    api.Code
	summary string
	fix     string
	// pattern matches the failing check or error. Its groups named object, database, detail and
	// mention capture what is at fault.
	pattern *regexp.Regexp
	// lists names the files in which pg_upgrade puts this cause's objects.
	lists []string
	// sql writes the statement that fixes one object, or nothing.
	sql func(object) string
	// advisory causes are warnings where the log gives no level.
	advisory bool
	// symptom causes usually follow from another, and give way to it.
	symptom bool
}

// A causeTable is searched in order, so the more specific of two causes comes first.
type causeTable []*cause

// match returns the cause for the first of the texts that has one, or nil.
func (t causeTable) match(texts ...string) *cause {
	for _, text := range texts {
		for _, c := range t {
			if text != "" && c.pattern.MatchString(text) {
				return c
			}
		}
	}
	return nil
}

// forList returns the cause whose objects pg_upgrade writes to the named file, or nil.
func (t causeTable) forList(name string) *cause {
	for _, c := range t {
		if slices.Contains(c.lists, name) {
			return c
		}
	}
	return nil
}

// anyOf compiles a cause's wordings, ignoring case.
func anyOf(wordings ...string) *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.Join(wordings, "|"))
}

// captures returns an object for each match of the pattern that names one.
func captures(pattern *regexp.Regexp, text string) []object {
	if pattern == nil {
		return nil
	}
	var objects []object
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		var o object
		for i, group := range pattern.SubexpNames() {
			switch value := match[i]; {
			case value == "":
			case group == "object":
				o.name = value
			case group == "mention":
				o.name, o.kind = value, mentioned
			case group == "database":
				o.database = value
			case group == "detail":
				o.detail = value
			}
		}
		if o.name != "" {
			objects = append(objects, o)
		}
	}
	return objects
}

// generalCauses describe the evidence rather than the database. Parsers name them directly.
var generalCauses = causeTable{
	unknownFailure, unknownWarning, precheckFailed, precheckDied, pgUpgradeFailed, upgradeFailed, memberNotReady,
	canceledByGlobalFailover, blueCannotReplicate, logIncomplete,
}

var (
	unknownFailure = &cause{
		code:    "unrecognised-failure",
		summary: "The upgrade failed on a check or an error that stepup has no rule for.",
		fix:     "Correct what the quoted lines describe, or drop the objects and recreate them after the upgrade.",
	}
	unknownWarning = &cause{
		code:     "unrecognised-warning",
		summary:  "A check that stepup has no rule for gave a warning or a notice.",
		fix:      "This does not stop the upgrade. Review what the quoted lines describe.",
		advisory: true,
	}
	precheckFailed = &cause{
		code:    "precheck-failed-see-log",
		summary: "RDS's prechecks failed, and no log that names the cause was found.",
		fix: "Read upgrade-prechecks.log (Aurora MySQL), PrePatchCompatibility.log (RDS for MySQL) or error/pg_upgrade_precheck.log " +
			"(PostgreSQL) in full. They are under Logs & events of the instance, or of a cluster's writer.",
	}
	precheckDied = &cause{
		code:    "precheck-could-not-run",
		summary: "A precheck could not run, most often for lack of memory.",
		fix:     "Look at the FreeableMemory metric for the time of the prechecks, and try again under less load or on a larger instance class.",
	}
	pgUpgradeFailed = &cause{
		code:    "unspecified-pg-upgrade-failure",
		summary: "pg_upgrade failed, and no log that names the cause was found.",
		fix: "Read error/pg_upgrade_internal.log, error/pg_upgrade_server.log and any pg_upgrade_dump log. They are under " +
			"Logs & events of the instance, or of a cluster's writer, and are kept for 3 days by default.",
	}
	upgradeFailed = &cause{
		code:    "upgrade-failed-see-log",
		summary: "The upgrade failed, and no log that names the cause was found.",
		fix: "Look under Logs & events of the instance, or of a cluster's writer, for the error/pg_upgrade logs (PostgreSQL), or " +
			"upgradeFailure.log and error/mysql-error.log (MySQL). If there are none, ask AWS Support.",
	}
	memberNotReady = &cause{
		code:    "instance-blocks-upgrade",
		summary: "An instance of the cluster is in a state that prevents the upgrade.",
		fix:     "Bring the instance back to available, or delete it.",
		pattern: anyOf(`because the instance (?P<object>\S+) has a status of`),
	}
	canceledByGlobalFailover = &cause{
		code:    "upgrade-canceled-by-failover",
		summary: "RDS canceled the upgrade, because the global database failed over.",
		fix:     "Wait until the global database is available, and plan again: its primary has changed.",
		pattern: anyOf(`was cancell?ed because a failover occurred`),
	}
	blueCannotReplicate = &cause{
		code:    "blue-green-slots-or-settings",
		summary: "RDS could not create the blue/green deployment. The usual reason is replication that blue already has, such as an active logical replication slot.",
		fix: "On PostgreSQL, find the slots with SELECT slot_name, database, active FROM pg_replication_slots, stop their consumers and drop them, and end any subscription. " +
			"If there are none, check rds.logical_replication, max_replication_slots, max_wal_senders and max_worker_processes. " +
			"On MySQL, stop replication from an outside source, and check binlog_format. Then delete the deployment and create it again.",
		pattern: anyOf(`deployment failed due to (?:external replication|incompatible parameter settings)`),
	}
	logIncomplete = &cause{
		code:     "log-incomplete",
		summary:  "A log stops before its verdict, so it may hide a failure.",
		fix:      "If the upgrade has ended, download the whole file and read it again.",
		advisory: true,
	}
)
