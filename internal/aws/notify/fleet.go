package notify

import (
	"context"
	"fmt"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/plan"
)

// FleetEndedType is the detail type of the event that tells of a fleet's ending.
const FleetEndedType = "Fleet Ended"

// FleetEnded tells of a fleet's ending. It adds no metrics: each database's run has counted itself.
func (n Notifier) FleetEnded(ctx context.Context, result fleet.Result) error {
	overall := result.Overall()
	detail := struct {
		api.Brief
		Counts fleet.Counts `json:"counts"`
	}{overall.Brief(), result.Counts}

	var b strings.Builder
	fmt.Fprintf(&b, "%s. %s\n\n", strings.ToUpper(string(result.Outcome)), result.Summary)
	for _, wave := range result.Waves {
		fmt.Fprintf(&b, "  %s: %s\n", wave.Name, wave.Counts)
	}
	writeFindings(&b, overall.Findings)
	fmt.Fprintf(&b, "\nThe whole result, with each database's outcome:\n  stepup watch %s\n", plan.ShellWord(result.Execution))
	return n.send(ctx, string(result.Outcome), overall, b.String(), FleetEndedType, detail)
}
