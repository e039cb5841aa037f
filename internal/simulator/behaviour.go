package simulator

// Behaviour has a switch for each thing that AWS leaves undocumented or that
// reports disagree on. A client has to work with every setting.
type Behaviour struct {
	// ClockSkew is how far RDS's clock is ahead of the caller's.
	ClockSkew Duration `json:"clockSkew,omitempty"`
	// PageSize caps every page, whatever MaxRecords asks for.
	PageSize int `json:"pageSize,omitempty"`
	// EmptyPages puts an empty page with a Marker before each page of a list.
	EmptyPages bool `json:"emptyPages,omitempty"`
	// ThrottlingCode is Throttling (the default) or ThrottlingException.
	ThrottlingCode string `json:"throttlingCode,omitempty"`

	// DeprecatedTargets is when upgrade targets include deprecated versions:
	// with-include-all (the default), always or never.
	DeprecatedTargets string `json:"deprecatedTargets,omitempty"`
	// VanishedListed lists vanished versions as deprecated.
	VanishedListed bool `json:"vanishedListed,omitempty"`
	// DeprecatedOrderable lists instance classes for deprecated versions too.
	DeprecatedOrderable bool `json:"deprecatedOrderable,omitempty"`
	// MajorMatchesNothing answers a bare major, without DefaultOnly, with an
	// empty list instead of all its minors.
	MajorMatchesNothing bool `json:"majorMatchesNothing,omitempty"`
	// AuroraMajorNumber reports Aurora MySQL's major as 2 or 3, not 5.7 or 8.0.
	AuroraMajorNumber bool `json:"auroraMajorNumber,omitempty"`

	// PendingClearsAtStart drops the pending version when the upgrade starts,
	// not when it ends.
	PendingClearsAtStart bool `json:"pendingClearsAtStart,omitempty"`
	// PendingSurvivesFailure leaves the version pending after a failure.
	PendingSurvivesFailure bool `json:"pendingSurvivesFailure,omitempty"`
	// ClustersHidePending never shows a cluster's PendingModifiedValues.
	ClustersHidePending bool `json:"clustersHidePending,omitempty"`
	// ClustersKeepPending has ApplyImmediately on a cluster apply only the
	// request, and not the changes queued earlier.
	ClustersKeepPending bool `json:"clustersKeepPending,omitempty"`
	// ApplyStartsMaintenance has ApplyImmediately set off mandatory maintenance.
	ApplyStartsMaintenance bool `json:"applyStartsMaintenance,omitempty"`
	// CancelIgnored keeps a queued version when the current one is sent.
	CancelIgnored bool `json:"cancelIgnored,omitempty"`
	// RepeatAccepted accepts, without effect, a repeat of an upgrade during its
	// start lag or after its success.
	RepeatAccepted bool `json:"repeatAccepted,omitempty"`
	// InProgressCode is the code that refuses a second upgrade of an instance.
	// Default InvalidParameterCombination.
	InProgressCode string `json:"inProgressCode,omitempty"`
	// NewerWording words refusals as RDS did in 2026.
	NewerWording bool `json:"newerWording,omitempty"`
	// UpgradingStatus replaces "upgrading", to try a status nobody has seen.
	UpgradingStatus string `json:"upgradingStatus,omitempty"`
	// RebootAfterMajor leaves custom groups pending-reboot after a major.
	RebootAfterMajor bool `json:"rebootAfterMajor,omitempty"`

	// GlobalMinor is ModifyGlobalCluster's answer to a minor: managed (the
	// default; accepted for PostgreSQL only), or refused in the wording of
	// refused-2024, refused-2025 or refused-2026.
	GlobalMinor string `json:"globalMinor,omitempty"`
	// MySQLGlobalMinors is which minors a member of an Aurora MySQL global
	// database takes: same-series (the default; 3.04.0 to 3.04.4), all or none.
	MySQLGlobalMinors string `json:"mysqlGlobalMinors,omitempty"`
	// OneMemberAtATime marks a global database busy while a member upgrades.
	OneMemberAtATime bool `json:"oneMemberAtATime,omitempty"`
	// WriterListedFirst lists writers first among members, not last.
	WriterListedFirst bool `json:"writerListedFirst,omitempty"`
	// SecondariesHaveWriter marks an instance of a global secondary as its writer.
	SecondariesHaveWriter bool `json:"secondariesHaveWriter,omitempty"`
	// GlobalCallAnyRegion accepts ModifyGlobalCluster outside the primary's region.
	GlobalCallAnyRegion bool `json:"globalCallAnyRegion,omitempty"`
	// GlobalVersionLeads reports the highest member's version for a global
	// database, not the primary's.
	GlobalVersionLeads bool `json:"globalVersionLeads,omitempty"`
	// UpgradeDuringFailover accepts upgrades while a switchover is under way.
	UpgradeDuringFailover bool `json:"upgradeDuringFailover,omitempty"`
	// HeadlessAccepted upgrades a secondary without instances, except for the
	// MySQL minor that is documented to fail.
	HeadlessAccepted bool `json:"headlessAccepted,omitempty"`
	// LateRefusals accepts the call and fails by event where either is possible:
	// a replica cluster that is behind, a parameter that blocks a global major.
	LateRefusals bool `json:"lateRefusals,omitempty"`

	// CrossRegionReplicas is their fate in a PostgreSQL major: terminated (the
	// default), upgraded or refused.
	CrossRegionReplicas string `json:"crossRegionReplicas,omitempty"`
	// CascadeAnyOrder lets a PostgreSQL replica take a minor before its own.
	CascadeAnyOrder bool `json:"cascadeAnyOrder,omitempty"`
	// ReplicasByARN lists same-region replicas by ARN too.
	ReplicasByARN bool `json:"replicasByARN,omitempty"`
	// IntegrationsBlockAurora extends the zero-ETL rule to Aurora majors.
	IntegrationsBlockAurora bool `json:"integrationsBlockAurora,omitempty"`
	// RemovedOptionsDropped lets a major drop an option that the target lacks,
	// instead of failing its precheck.
	RemovedOptionsDropped bool `json:"removedOptionsDropped,omitempty"`
	// PartialBatches keeps the parameters that precede a refused one.
	PartialBatches bool `json:"partialBatches,omitempty"`
	// ReplicaGroupRegenerated leaves a PostgreSQL replica on a new custom group after a major, not on the default one.
	ReplicaGroupRegenerated bool `json:"replicaGroupRegenerated,omitempty"`
	// EventsOnByDefault gives event_scheduler no default, so that MySQL 8.0 and later run events.
	EventsOnByDefault bool `json:"eventsOnByDefault,omitempty"`
	// CronSwitchable offers the dynamic parameter cron.launch_active_jobs.
	CronSwitchable bool `json:"cronSwitchable,omitempty"`
	// NewGroupDelay is how long a new cluster group cannot be attached.
	NewGroupDelay Duration `json:"newGroupDelay,omitempty"`
	// SnapshotsFail ends requested snapshots as "failed".
	SnapshotsFail bool `json:"snapshotsFail,omitempty"`

	// CreatingUndeletable refuses to delete an instance or a deployment that is
	// still being created.
	CreatingUndeletable bool `json:"creatingUndeletable,omitempty"`
	// ClusterOutlivesInstances refuses to delete a cluster until its instances
	// are gone, and not merely deleting.
	ClusterOutlivesInstances bool `json:"clusterOutlivesInstances,omitempty"`
	// ProvisioningFails reports a green that failed to upgrade as
	// PROVISIONING_FAILED, not INVALID_CONFIGURATION.
	ProvisioningFails bool `json:"provisioningFails,omitempty"`
	// AfterTimeout is a deployment's state after a switchover has timed out:
	// available (the default), failed-retryable or failed.
	AfterTimeout string `json:"afterTimeout,omitempty"`
	// GreenLooksReadyFor is how long green reads available before its last modification.
	GreenLooksReadyFor Duration `json:"greenLooksReadyFor,omitempty"`
	// GreenUnlisted does not show green as a replica of blue.
	GreenUnlisted bool `json:"greenUnlisted,omitempty"`
	// GreenReplicasGetDefaults gives the target group to green's source alone.
	GreenReplicasGetDefaults bool `json:"greenReplicasGetDefaults,omitempty"`
	// GreenGetsDefaults gives the default group, not blue's, to a green for which none is named.
	GreenGetsDefaults bool `json:"greenGetsDefaults,omitempty"`
	// GreenKeepsTags leaves the deployment's tags on green after the switchover.
	GreenKeepsTags bool `json:"greenKeepsTags,omitempty"`
	// RenamingLingers is how long green is still renaming after the switchover.
	RenamingLingers Duration `json:"renamingLingers,omitempty"`
	// SourceIdle has nothing write to blue, so that a physical PostgreSQL green
	// reports a lag that climbs to five minutes, when the log is switched.
	SourceIdle bool `json:"sourceIdle,omitempty"`
	// DegradedStaysAvailable shows DDL on blue in green's replication status
	// alone, and leaves the deployment AVAILABLE.
	DegradedStaysAvailable bool `json:"degradedStaysAvailable,omitempty"`
	// LagUnpublished leaves the lag metrics without datapoints.
	LagUnpublished bool `json:"lagUnpublished,omitempty"`
	// SwitchoverDropsSlots drops every logical replication slot on a live green at the switchover.
	SwitchoverDropsSlots bool `json:"switchoverDropsSlots,omitempty"`
	// GreenRefusesRetention has a live MySQL green refuse rds_set_configuration while it is read-only.
	GreenRefusesRetention bool `json:"greenRefusesRetention,omitempty"`
	// DatabasesIsolated keeps live PostgreSQL servers from replicating through each other's
	// endpoints, as a security group that admits only the application would.
	DatabasesIsolated bool `json:"databasesIsolated,omitempty"`

	// EventsMissing loses every new event, and EventDelay only holds them back.
	EventsMissing     bool     `json:"eventsMissing,omitempty"`
	EventDelay        Duration `json:"eventDelay,omitempty"`
	EventsNewestFirst bool     `json:"eventsNewestFirst,omitempty"`
	// LogNamesInSeconds ends log names in seconds since 1970, not milliseconds.
	LogNamesInSeconds bool `json:"logNamesInSeconds,omitempty"`
}

// The values of Behaviour's switches that are not their defaults.
const (
	always      = "always"
	never       = "never"
	refused2024 = "refused-2024"
	refused2025 = "refused-2025"
	refused2026 = "refused-2026"
	allMinors   = "all"
	noMinors    = "none"
	upgraded    = "upgraded"
	refused     = "refused"

	failedRetryable = "failed-retryable"
	failedForGood   = "failed"
)
