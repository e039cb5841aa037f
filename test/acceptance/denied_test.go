package acceptance

import (
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

// These calls need dependent permissions that a stack may lack: an option's role, and all that builds green.
func TestAMissingDependentPermissionLeavesProductionAlone(t *testing.T) {
	denied := func(action string) string {
		return "\nfaults: {calls: [{kind: access-denied, action: " + action + "}]}"
	}
	untouched := func(t *testing.T, r execution) { equal(t, r.truth("app").Version, r.FromVersion) }
	tell(t, map[string]story{
		"an option": {
			account: mysql("optionGroup: audit") + "optionGroups: [{name: audit, options: [{name: MARIADB_AUDIT_PLUGIN}]}]" + denied("ModifyOptionGroup"),
			request: to("8.4.7", major), outcome: api.Refused, findings: list("blocker access-denied ModifyOptionGroup"), then: untouched,
		},
		"a deployment": {
			account: postgres + denied("CreateBlueGreenDeployment"),
			request: to("15.12", blueGreen), outcome: api.Refused, findings: list("blocker access-denied CreateBlueGreenDeployment"), then: untouched,
		},
	})
}
