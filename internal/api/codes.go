package api

// The codes of findings. Those of causes found in logs belong to package diagnose.
//
// `make docs` writes docs/findings.md from this file. A block's comment is a heading there, and a
// code's comment is a row: "Name (usual severity, other severity): What it means."

// The request and its target.
const (
	// InvalidRequest (blocker): The execution's input is malformed.
	InvalidRequest Code = "invalid-request"
	// DatabaseNotFound (blocker): Nothing has that name in that account and region.
	DatabaseNotFound Code = "database-not-found"
	// DatabaseAmbiguous (blocker): The name fits more than one kind of database.
	DatabaseAmbiguous Code = "database-ambiguous"
	// DatabaseIsMember (blocker): The name is that of a cluster member, a secondary cluster or a read replica; name the whole instead.
	DatabaseIsMember Code = "database-is-member"
	// NotProduction (warning): The database is an old blue, a green, a rehearsal's copy, or one that a revert has set aside.
	NotProduction Code = "not-production"
	// UnsupportedDatabase (blocker): Serverless v1, Neptune, DocumentDB, RDS Custom, or an unknown engine.
	UnsupportedDatabase Code = "unsupported-database"
	// UnknownVersion (blocker): The engine has no such version.
	UnknownVersion Code = "unknown-version"
	// Downgrade (blocker): The target is of an earlier major than a member.
	Downgrade Code = "downgrade"
	// AlreadyPastTarget (warning): A member is on a later minor than the target.
	AlreadyPastTarget Code = "already-past-target"
	// NoRoute (blocker): The target is deprecated, missing in a region, or out of reach.
	NoRoute Code = "no-route"
	// SourceVersionUnlisted (blocker): RDS no longer lists the live version.
	SourceVersionUnlisted Code = "source-version-unlisted"
	// SourceDeprecated (info): A snapshot may not restore on the live version.
	SourceDeprecated Code = "source-version-deprecated"
	// FeatureUnsupported (blocker): The target lacks a feature that the database uses.
	FeatureUnsupported Code = "feature-unsupported"
	// MajorNotAllowed (blocker): A major needs `allowMajor`.
	MajorNotAllowed Code = "major-not-allowed"
	// StrategyUnsupported (blocker, warning): The strategy `managed` does not apply to this upgrade.
	StrategyUnsupported Code = "strategy-unsupported"
	// PlanTooLarge (blocker): The request and its plan do not fit in the state of an execution.
	PlanTooLarge Code = "plan-too-large"
	// PlanMoved (blocker): The topology, route, parameter or option groups, or pending modifications have changed since the plan was made.
	PlanMoved Code = "plan-moved"
)

// The database.
const (
	// MemberUnavailable (blocker): A member is stopped, full or broken.
	MemberUnavailable Code = "member-unavailable"
	// DatabaseBusy (warning, blocker): A member is busy; or it stayed so for too long.
	DatabaseBusy Code = "database-busy"
	// NoWriter (blocker): A cluster has no writer.
	NoWriter Code = "no-writer"
	// HeadlessSecondary (warning, blocker): A secondary has no instance.
	HeadlessSecondary Code = "headless-secondary"
	// SwitchoverInProgress (blocker): The global database is switching or failing over.
	SwitchoverInProgress Code = "switchover-in-progress"
	// ReplicationUnhealthy (blocker, warning): Replication has ended, or is stopped or behind.
	ReplicationUnhealthy Code = "replication-unhealthy"
	// QueuedChange (blocker): The upgrade would also apply someone else's pending modification.
	QueuedChange Code = "queued-change"
	// TargetPending (info, warning): The target version is already, or still, a pending modification.
	TargetPending Code = "target-pending"
	// ParametersPending (warning): Parameter changes will take effect with the upgrade.
	ParametersPending Code = "parameters-pending-reboot"
	// PendingMaintenance (warning): RDS has maintenance pending.
	PendingMaintenance Code = "pending-maintenance"
	// ClassUnsupported (blocker): A version on the route does not run on the class.
	ClassUnsupported Code = "instance-class-unsupported"
	// LowCapacity (warning): The maximum Serverless v2 capacity is 2 ACU or less.
	LowCapacity Code = "low-serverless-capacity"
	// LowStorage (warning): Under 10% is free before a major.
	LowStorage Code = "low-free-storage"
	// QuotaReached (blocker, warning): There is no room for the snapshot, the groups, a copy or green.
	QuotaReached Code = "quota-reached"
	// BackupsOff (warning): Automated backups are off, so RDS takes no snapshot of its own.
	BackupsOff Code = "backups-off"
	// EndOfSupport (warning): Standard support for the target ends within 180 days.
	EndOfSupport Code = "end-of-support"
	// ReplicaWouldEnd (blocker, warning): A major upgrade would end replication to a replica; a warning with `abandonReplicas`.
	ReplicaWouldEnd Code = "replica-would-end"
	// ReplicaBlocksMajor (blocker): RDS does not support a Db2 major while there are replicas.
	ReplicaBlocksMajor Code = "replica-blocks-major"
	// CascadingReplica (blocker): A PostgreSQL major with a replica of a replica.
	CascadingReplica Code = "cascading-replica"
	// ReplicaNotIncluded (warning): A replica of another engine or account, or someone's green.
	ReplicaNotIncluded Code = "replica-not-included"
	// BinlogReplica (warning): An Aurora MySQL replica cluster needs care in a major.
	BinlogReplica Code = "binlog-replica"
	// GlobalMinorMayRefuse (warning): RDS may refuse this Aurora MySQL minor.
	GlobalMinorMayRefuse Code = "global-minor-may-be-refused"
	// GlobalRPOSet (blocker): `rds.global_db_rpo` blocks a global major.
	GlobalRPOSet Code = "global-rpo-set"
	// LowerCaseTableNames (blocker, warning): `lower_case_table_names` blocks a global major.
	LowerCaseTableNames Code = "lower-case-table-names"
	// LogicalReplicationOn (warning): Logical replication is on, and a replication slot can make a major upgrade roll back.
	LogicalReplicationOn Code = "logical-replication-on"
	// IntegrationAttached (blocker, warning): An integration is in the way of a PostgreSQL major.
	IntegrationAttached Code = "zero-etl-integration"
	// ParameterUnsupported (blocker): The target cannot take a parameter's value.
	ParameterUnsupported Code = "parameter-unsupported"
	// OptionUnsupported (blocker): The target cannot take an option, or RDS does not reveal its password.
	OptionUnsupported Code = "option-unsupported"
	// ParameterDropped (warning): A parameter or option is not copied to the new group, as `dropParameters` allows.
	ParameterDropped Code = "parameter-dropped"
	// SettingNotKept (warning): The group that the request names lacks a value that a member has now.
	SettingNotKept Code = "setting-not-kept"
	// DefaultChanged (warning): A default that you have not overridden changes.
	DefaultChanged Code = "default-changed"
	// GroupUnusable (blocker): A parameter or option group is missing, unreadable or of the wrong family.
	GroupUnusable Code = "group-unusable"
	// GroupUnused (warning): The request names parameter or option groups, but the route has no major upgrade.
	GroupUnused Code = "group-unused"
	// InsideUnchecked (info): A major upgrade is planned without the SQL checks that `sql` enables.
	InsideUnchecked Code = "inside-unchecked"
	// CheckSkipped (warning): A check could not run.
	CheckSkipped Code = "check-skipped"
)

// Gates and locks.
const (
	// GateRequired (blocker): The stack requires a gate that the request lacks.
	GateRequired Code = "gate-required"
	// NotManaged (blocker): Something lacks the tag `stepup:managed=true`.
	NotManaged Code = "not-managed"
	// Locked (blocker): Another run holds the lock on the database.
	Locked Code = "locked"
	// StoreUnavailable (blocker): The lock cannot be checked.
	StoreUnavailable Code = "store-unavailable"
	// DuplicateDelivery (blocker): A schedule delivered one firing twice.
	DuplicateDelivery Code = "duplicate-delivery"
	// LateStart (blocker): Throttling or failed calls held the first outage up for longer than `startWithin`.
	LateStart Code = "late-start"
	// LateDelivery (blocker): A schedule's request came later than `startWithin`.
	LateDelivery Code = "late-delivery"
	// OutsideWindow (info, blocker): A run waits for the window; or it closed during the snapshot.
	OutsideWindow Code = "outside-window"
	// ApprovalExpired (blocker): Nobody answered in time.
	ApprovalExpired Code = "approval-expired"
	// AlarmNotOK (blocker, warning): An alarm is not OK before a hop; or after it.
	AlarmNotOK Code = "alarm-not-ok"
)

// Rehearsal and blue/green.
const (
	// FeatureOff (blocker): The stack has the feature switched off.
	FeatureOff Code = "feature-off"
	// RehearsalFailed (blocker): The copy was not upgraded.
	RehearsalFailed Code = "rehearsal-failed"
	// RehearsalLimits (info): Lists what a rehearsal on a copy cannot show.
	RehearsalLimits Code = "rehearsal-limits"
	// CopyNotIsolated (blocker, warning): No parameter can keep the copy from acting on production; name `copySecurityGroups`.
	CopyNotIsolated Code = "copy-not-isolated"
	// OutageTooLong (blocker): The rehearsal does not fit `maxOutage` or the window.
	OutageTooLong Code = "outage-too-long"
	// CopyKept (info, warning): The copy is kept as asked; or could not be removed.
	CopyKept Code = "copy-kept"
	// BlueGreenUnsupported (blocker): RDS excludes something that the database has.
	BlueGreenUnsupported Code = "blue-green-unsupported"
	// BlueGreenPrerequisite (blocker): RDS needs something that the database lacks.
	BlueGreenPrerequisite Code = "blue-green-prerequisite"
	// BlueUnchecked (warning): Without `sql`, nobody has looked for data that would not reach green.
	BlueUnchecked Code = "blue-unchecked"
	// GreenWithoutStatistics (warning): ANALYZE does not run on green before the switchover.
	GreenWithoutStatistics Code = "green-without-statistics"
	// BlueMustRest (warning): Blue must run no DDL and write no large objects until the switchover.
	BlueMustRest Code = "blue-must-rest"
	// GreenJobsPaused (info, warning): Green runs no pg_cron job or event until the switchover; a warning if starting them takes a reboot.
	GreenJobsPaused Code = "green-jobs-paused"
	// GreenSettingsDiffer (blocker): The green of a minor does not have blue's parameters or options.
	GreenSettingsDiffer Code = "green-settings-differ"
	// GreenKept (warning): Green is left for the next run to reuse, could not be removed, or prevents an upgrade in place.
	GreenKept Code = "green-kept"
	// GreenFailed (blocker): Green was not built or not upgraded.
	GreenFailed Code = "green-failed"
	// SwitchoverFailed (blocker): Every switchover timed out.
	SwitchoverFailed Code = "switchover-failed"
	// GreenReplaced (info): An earlier run's green was made for another target, and a run deletes it.
	GreenReplaced Code = "green-replaced"
	// OldBlueKept (warning): Old blue is still billed.
	OldBlueKept Code = "old-blue-kept"
	// NotSwitchedOver (warning): Lists what the switchover did not move to the new database.
	NotSwitchedOver Code = "not-switched-over"
)

// The run.
const (
	// CallFailed (blocker): A call failed for good, and the error is not an answer from RDS.
	CallFailed Code = "call-failed"
	// RDSRefused (blocker): RDS refused a call with an error that retrying cannot cure.
	RDSRefused Code = "rds-refused"
	// GlobalMinorRefused (blocker): RDS refused an Aurora MySQL minor on a global database.
	GlobalMinorRefused Code = "global-minor-refused"
	// SnapshotFailed (blocker): The snapshot was refused, or failed.
	SnapshotFailed Code = "snapshot-failed"
	// SnapshotReused (info): The run keeps the snapshot of the one that it resumes.
	SnapshotReused Code = "snapshot-reused"
	// UpgradeAdopted (info): The upgrade was already under way, so stepup monitored it and did not start another.
	UpgradeAdopted Code = "upgrade-adopted"
	// UpgradeRolledBack (blocker): RDS rolled back, and nothing says why.
	UpgradeRolledBack Code = "upgrade-rolled-back"
	// UpgradeNotStarted (blocker): RDS accepted the upgrade, and nothing happened.
	UpgradeNotStarted Code = "upgrade-not-started"
	// NoUpgradeLog (warning): RDS left no log of the attempt.
	NoUpgradeLog Code = "no-upgrade-log"
	// ReplicaBroken (blocker): A replica has not followed its source.
	ReplicaBroken Code = "replica-broken"
	// SettingsOwed (blocker): Your parameter or option groups are not yet in effect after a major upgrade.
	SettingsOwed Code = "settings-owed"
	// FailoverUnavailable (warning): The regions are on different versions.
	FailoverUnavailable Code = "failover-unavailable"
	// AnalyzeIncomplete (warning): The upgrade succeeded, and ANALYZE did not finish.
	AnalyzeIncomplete Code = "analyze-incomplete"
	// DeadlinePassed (blocker): The `deadline` has passed, and stepup has stopped monitoring.
	DeadlinePassed Code = "deadline-passed"
	// AccessDenied (blocker): A permission or valid credentials are missing.
	AccessDenied Code = "access-denied"
	// StepCrashed (blocker): A Lambda function failed, and so did its retries.
	StepCrashed Code = "step-crashed"
	// CancelledByPerson (blocker): A person stopped the run.
	CancelledByPerson Code = "cancelled"
	// FindingsOmitted (info): Some findings were left out to keep the result within its size limit.
	FindingsOmitted Code = "findings-omitted"
)

// The way back
const (
	// WayBackUnsupported (blocker): Old blue could not follow production.
	WayBackUnsupported Code = "way-back-unsupported"
	// WayBackBestEffort (warning): MySQL 5.7 may stop following 8.0, production's WAL has no cap but the sweep, or a restore leaves a replica or a managed password behind.
	WayBackBestEffort Code = "way-back-best-effort"
	// WayBackLimits (info): What production must not do while old blue follows it.
	WayBackLimits Code = "way-back-limits"
	// WayBackLost (blocker): The upgrade is done, and old blue does not follow production.
	WayBackLost Code = "way-back-lost"
	// WayBackOpen (blocker): The old blue of an earlier upgrade still follows the database.
	WayBackOpen Code = "way-back-open"
	// NothingToRevert (blocker): There is no record of an upgrade, or nothing left to go back to.
	NothingToRevert Code = "nothing-to-revert"
	// WritesLost (blocker, warning): A revert would lose writes; a warning with `acceptLostWrites`.
	WritesLost Code = "writes-lost"
	// RevertFailed (blocker, warning): A step of the revert failed; or writes were stopped and allowed again.
	RevertFailed Code = "revert-failed"
	// RevertUnfinished (blocker, info): A revert was interrupted; or this run finishes one.
	RevertUnfinished Code = "revert-unfinished"
	// SetAsideKept (warning): The upgraded database is kept under another name.
	SetAsideKept Code = "set-aside-kept"
)

// Queries
const (
	// QueryBreaks (blocker, warning): A statement works on the old version and fails on the new; a warning with `acceptBroken`.
	QueryBreaks Code = "query-breaks"
	// QuerySlower (warning, blocker): A statement was measured to be much slower; a blocker above `maxSlowdown`.
	QuerySlower Code = "query-slower"
	// QueryPlanChanged (info): A statement has another plan, and was not found to be slower.
	QueryPlanChanged Code = "query-plan-changed"
	// QueriesNotChecked (info, warning, blocker): How many statements were checked, and why the rest were not; a blocker if none was.
	QueriesNotChecked Code = "queries-not-checked"
)
