package deployed

import (
	"github.com/stepup-rds/stepup/internal/aws/notify"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
	"github.com/stepup-rds/stepup/internal/steps"
)

// Fleet returns the fleet's workflow, wired as one database's is.
func Fleet(workflow *steps.Workflow) rollout.Workflow {
	fleet := rollout.Workflow{Workflow: workflow}
	if notifier, ok := workflow.Notifier.(notify.Notifier); ok {
		fleet.Tell = notifier.FleetEnded
	}
	return fleet
}
