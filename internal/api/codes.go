package api

// The codes of findings about a request and its target. Those of causes found in logs belong to
// package diagnose. docs/findings.md explains each, and a test holds it against this file.
const (
	InvalidRequest        Code = "invalid-request"
	DatabaseNotFound      Code = "database-not-found"
	DatabaseAmbiguous     Code = "database-ambiguous"
	DatabaseIsMember      Code = "database-is-member"
	UnsupportedDatabase   Code = "unsupported-database"
	UnknownVersion        Code = "unknown-version"
	Downgrade             Code = "downgrade"
	AlreadyPastTarget     Code = "already-past-target"
	NoRoute               Code = "no-route"
	SourceVersionUnlisted Code = "source-version-unlisted"
	SourceDeprecated      Code = "source-version-deprecated"
	FeatureUnsupported    Code = "feature-unsupported"
	MajorNotAllowed       Code = "major-not-allowed"
	StrategyUnsupported   Code = "strategy-unsupported"
	PlanTooLarge          Code = "plan-too-large"
	PlanMoved             Code = "plan-moved"
)

// The codes of findings about the database before a change.
const (
	MemberUnavailable    Code = "member-unavailable"
	DatabaseBusy         Code = "database-busy"
	NoWriter             Code = "no-writer"
	HeadlessSecondary    Code = "headless-secondary"
	SwitchoverInProgress Code = "switchover-in-progress"
	ReplicationUnhealthy Code = "replication-unhealthy"
	QueuedChange         Code = "queued-change"
	TargetPending        Code = "target-pending"
	ParametersPending    Code = "parameters-pending-reboot"
	PendingMaintenance   Code = "pending-maintenance"
	ClassUnsupported     Code = "instance-class-unsupported"
	LowCapacity          Code = "low-serverless-capacity"
	LowStorage           Code = "low-free-storage"
	QuotaReached         Code = "quota-reached"
	BackupsOff           Code = "backups-off"
	EndOfSupport         Code = "end-of-support"
	ReplicaWouldEnd      Code = "replica-would-end"
	CascadingReplica     Code = "cascading-replica"
	ReplicaNotIncluded   Code = "replica-not-included"
	GlobalMinorMayRefuse Code = "global-minor-may-be-refused"
	GlobalRPOSet         Code = "global-rpo-set"
	LowerCaseTableNames  Code = "lower-case-table-names"
	LogicalReplicationOn Code = "logical-replication-on"
	IntegrationAttached  Code = "zero-etl-integration"
	BinlogReplica        Code = "binlog-replica"
	ParameterUnsupported Code = "parameter-unsupported"
	OptionUnsupported    Code = "option-unsupported"
	ParameterDropped     Code = "parameter-dropped"
	DefaultChanged       Code = "default-changed"
	GroupUnusable        Code = "group-unusable"
	GroupUnused          Code = "group-unused"
	InsideUnchecked      Code = "inside-unchecked"
	CheckSkipped         Code = "check-skipped"
)

// The codes of findings about gates and locks.
const (
	GateRequired      Code = "gate-required"
	NotManaged        Code = "not-managed"
	Locked            Code = "locked"
	StoreUnavailable  Code = "store-unavailable"
	DuplicateDelivery Code = "duplicate-delivery"
	LateDelivery      Code = "late-delivery"
	LateStart         Code = "late-start"
	OutsideWindow     Code = "outside-window"
	ApprovalExpired   Code = "approval-expired"
	AlarmNotOK        Code = "alarm-not-ok"
)

// The codes of findings about rehearsals and blue/green deployments.
const (
	FeatureOff            Code = "feature-off"
	RehearsalFailed       Code = "rehearsal-failed"
	RehearsalLimits       Code = "rehearsal-limits"
	OutageTooLong         Code = "outage-too-long"
	CopyKept              Code = "copy-kept"
	BlueGreenUnsupported  Code = "blue-green-unsupported"
	BlueGreenPrerequisite Code = "blue-green-prerequisite"
	BlueMustRest          Code = "blue-must-rest"
	GreenKept             Code = "green-kept"
	GreenFailed           Code = "green-failed"
	SwitchoverFailed      Code = "switchover-failed"
	OldBlueKept           Code = "old-blue-kept"
	NotSwitchedOver       Code = "not-switched-over"
)

// The codes of findings about a run.
const (
	RDSRefused          Code = "rds-refused"
	GlobalMinorRefused  Code = "global-minor-refused"
	SnapshotFailed      Code = "snapshot-failed"
	SnapshotReused      Code = "snapshot-reused"
	UpgradeAdopted      Code = "upgrade-adopted"
	UpgradeRolledBack   Code = "upgrade-rolled-back"
	UpgradeNotStarted   Code = "upgrade-not-started"
	NoUpgradeLog        Code = "no-upgrade-log"
	ReplicaBroken       Code = "replica-broken"
	SettingsOwed        Code = "settings-owed"
	FailoverUnavailable Code = "failover-unavailable"
	AnalyzeIncomplete   Code = "analyze-incomplete"
	DeadlinePassed      Code = "deadline-passed"
	AccessDenied        Code = "access-denied"
	StepCrashed         Code = "step-crashed"
	CancelledByPerson   Code = "cancelled"
	FindingsOmitted     Code = "findings-omitted"
)
