package fleet

import "github.com/stepup-rds/stepup/internal/upgrade"

// The codes of findings about a fleet as a whole. docs/fleets.md explains each.
const (
	EmptyWave  upgrade.Code = "empty-wave"
	InTwoWaves upgrade.Code = "database-in-two-waves"
	TooLarge   upgrade.Code = "fleet-too-large"
	Halted     upgrade.Code = "fleet-halted"
	PinsKept   upgrade.Code = "pins-kept"
)
