package deployed

import (
	"github.com/stepup-rds/stepup/internal/aws/notify"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Fleet returns the fleet's workflow, wired as one database's is.
func Fleet(w *workflow.Workflow) rollout.Workflow {
	fleet := rollout.Workflow{Workflow: w}
	if notifier, ok := w.Notifier.(notify.Notifier); ok {
		fleet.Tell = notifier.FleetEnded
	}
	return fleet
}
