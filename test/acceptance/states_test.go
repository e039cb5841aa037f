package acceptance

import (
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestTheStatesOfARun(t *testing.T) {
	t.Parallel()
	const upgrade = " UpgradeSecondary UpgradePrimary PollStatus CheckUpgradeLogs "
	for name, tc := range map[string]struct {
		account  string
		request  []byte
		rejected bool
		// states are those after the first ValidateTargetVersion. The plan is made again after a rehearsal or an approval.
		states string
	}{
		"a rehearsal first": {
			account: postgres, request: to("15.12", rehearseFirst),
			states: "Rehearse Prepare" + upgrade + "Rehearse ValidateTargetVersion Prepare" + upgrade + "Report Succeeded",
		},
		"a rehearsal only": {
			account: postgres, request: to("15.12", rehearseOnly), states: "Rehearse Prepare" + upgrade + "Rehearse Report Succeeded",
		},
		"a rehearsal that fails": {
			account: postgres + slotsInTheData, request: to("16.8", major, rehearseFirst), states: "Rehearse Prepare" + upgrade + "Rehearse Report Failed",
		},
		"blue/green": {
			account: blueMySQL, request: greenMinor, states: "Prepare BlueGreen Prepare BlueGreen Report Succeeded",
		},
		"blue/green, approved once green is ready": {
			account: blueMySQL, request: to("8.0.44", blueGreen, needApproval), states: "Prepare BlueGreen Prepare AwaitApproval Prepare ValidateTargetVersion Prepare BlueGreen Report Succeeded",
		},
		"an approval": {
			account: postgres, request: to("15.12", needApproval), states: "Prepare AwaitApproval Prepare ValidateTargetVersion Prepare" + upgrade + "Report Succeeded",
		},
		"a rejection": {
			account: postgres, request: to("15.12", needApproval), rejected: true, states: "Prepare AwaitApproval Prepare Report Failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, parse(t, tc.account))
			a.page(func(plan api.Result) { a.answer(plan, !tc.rejected) })
			a.run(tc.request).wantStates(strings.Fields("ValidateTargetVersion " + tc.states)...)
		})
	}
}
