package fleet

import (
	"github.com/stepup-rds/stepup/internal/api"
)

// The codes of findings about a fleet as a whole. docs/fleets.md explains each.
const (
	EmptyWave  api.Code = "empty-wave"
	InTwoWaves api.Code = "database-in-two-waves"
	TooLarge   api.Code = "fleet-too-large"
	Halted     api.Code = "fleet-halted"
	LeftOut    api.Code = "left-out"
	PinsKept   api.Code = "pins-kept"
)
