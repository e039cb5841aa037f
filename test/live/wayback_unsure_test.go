//go:build external

package live

import (
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

func TestASlotThatTheSwitchoverDropsIsNeverMadeLate(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.open(t, products, "behaviour: {switchoverDropsSlots: true}")
	app, audit := a.connect("app"), a.write()
	const slots = "SELECT count(*) FROM pg_replication_slots"
	a.afterTask(sqltask.Follow, func() { app.want(slots, "0") })
	result := a.upgrade(blueGreen, withSQL, wayBack)
	wantOutcome(t, result, api.Unfinished)
	wantFinding(t, result, api.Blocker, api.WayBackLost)
	audit(postgres.major(1))

	a.upgrade(blueGreen, withSQL, wayBack)
	a.sweep()
	app.want(slots, "0")
	a.connect("app-old1").want("SELECT count(*) FROM pg_subscription", "0")
	wantFinding(t, a.revert(), api.Blocker, api.WritesLost)
}

func TestThereIsNoSwitchoverIfTheSidesCannotReachEachOther(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.open(t, products, "behaviour: {databasesIsolated: true}")
	audit := a.write()
	result := a.upgrade(blueGreen, withSQL, wayBack)
	wantOutcome(t, result, api.Refused)
	if f := wantFinding(t, result, api.Blocker, api.WayBackUnsupported); !strings.Contains(f.Summary, "security group") {
		t.Errorf("the finding is %+v", f)
	}
	if audit(postgres.major(0)); a.state("app-old1").ID != "" {
		t.Error("there has been a switchover")
	}
}
