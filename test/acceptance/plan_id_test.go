package acceptance

import (
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestAPlanIDNamesThePartThatMoved(t *testing.T) {
	t.Parallel()
	planned := open(t, parse(t, tunedAurora)).run(to("16", major, dryRun)).want(api.Planned)
	request := to("16", major, "planId: "+planned.PlanID)
	for part, moved := range map[string]string{
		"topology":       strings.Replace(tunedAurora, "id: app,", "id: app, replicas: [{id: copy, region: us-west-2}],", 1),
		"route":          tunedAurora + "catalogue: {versions: [{engine: aurora-postgresql, version: '16.13', status: deprecated}]}",
		"groups":         strings.Replace(tunedAurora, "4096", "8192", 1),
		"queued changes": strings.Replace(tunedAurora, "id: app,", "id: app, pending: {backupRetention: 1},", 1),
	} {
		t.Run(part, func(t *testing.T) {
			r := open(t, parse(t, moved)).run(request).want(api.Refused, "blocker plan-moved")
			equal(t, where(r.Findings, func(f api.Finding) bool { return f.Code == api.PlanMoved })[0].Objects, list(part))
			wroteNothing(t, r)
		})
	}
	equal(t, planned.run(request).want(api.Upgraded).PlanID, planned.PlanID)
}
