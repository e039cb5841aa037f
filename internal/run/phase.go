package run

// A Phase is what a run is doing. Each handler returns the next one.
type Phase string

// The phases.
const (
	Planning            Phase = "planning"
	Inspecting          Phase = "inspecting"
	Preparing           Phase = "preparing"
	AwaitingApproval    Phase = "awaiting-approval"
	AwaitingWindow      Phase = "awaiting-window"
	StartingSecondaries Phase = "starting-secondaries"
	StartingPrimary     Phase = "starting-primary"
	Upgrading           Phase = "upgrading"
	ReadingLogs         Phase = "reading-logs"
	RestoringSettings   Phase = "restoring-settings"
	Analyzing           Phase = "analyzing"
	MakingCopy          Phase = "making-copy"
	ComparingQueries    Phase = "comparing-queries"
	RemovingCopy        Phase = "removing-copy"
	BuildingGreen       Phase = "building-green"
	SwitchingOver       Phase = "switching-over"
	RemovingGreen       Phase = "removing-green"
	OpeningWayBack      Phase = "opening-way-back"
	PreparingRevert     Phase = "preparing-revert"
	Reverting           Phase = "reverting"
	// Ending is the end of the current job. It leads to the clean-up, if there is one, and otherwise to the report.
	Ending Phase = "ending"
	// Unknown is the phase of a run whose state cannot be read.
	Unknown Phase = "unknown"
)

// A Stage names the handler that carries out a phase. The definitions route on it.
type Stage string

// The stages.
const (
	ToValidate  Stage = "validate"
	ToInspect   Stage = "inspect"
	ToPrepare   Stage = "prepare"
	ToApproval  Stage = "approval"
	ToSecondary Stage = "secondary"
	ToPrimary   Stage = "primary"
	ToPoll      Stage = "poll"
	ToLogs      Stage = "logs"
	ToSettings  Stage = "settings"
	ToAnalyze   Stage = "analyze"
	ToRehearse  Stage = "rehearse"
	ToBlueGreen Stage = "blue-green"
	ToWayBack   Stage = "way-back"
	ToReport    Stage = "report"
	// ToWait is a wait, and then the same handler again.
	ToWait Stage = "wait"
)

// stages lists each stage's phases. The first is the one in which the stage begins.
var stages = map[Stage][]Phase{
	ToValidate: {Planning}, ToInspect: {Inspecting}, ToPrepare: {Preparing, AwaitingWindow}, ToApproval: {AwaitingApproval},
	ToSecondary: {StartingSecondaries}, ToPrimary: {StartingPrimary}, ToPoll: {Upgrading}, ToLogs: {ReadingLogs},
	ToSettings: {RestoringSettings}, ToAnalyze: {Analyzing}, ToRehearse: {MakingCopy, ComparingQueries, RemovingCopy},
	ToBlueGreen: {BuildingGreen, SwitchingOver, RemovingGreen}, ToWayBack: {OpeningWayBack, PreparingRevert, Reverting},
	ToReport: {Ending},
}

// after returns where the definition goes for this phase, when a handler has returned it.
func (p Phase) after(handler Stage) Stage {
	for stage, phases := range stages {
		for _, phase := range phases {
			if phase == p && stage == handler && stage != ToPoll { // a poll always comes after a wait
				return ToWait
			} else if phase == p {
				return stage
			}
		}
	}
	return ToReport
}

// sendsUpgrades reports whether a handler in this phase may be calling for an upgrade.
func (p Phase) sendsUpgrades() bool { return p == StartingSecondaries || p == StartingPrimary }

// watchesUpgrades reports whether the phase is one of those that take turns until a hop's upgrades have ended.
func (p Phase) watchesUpgrades() bool { return p.sendsUpgrades() || p == Upgrading }
