//go:build external

package live

import (
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/simulator/live"
)

const subscriberAndPublisher = `formatVersion: 1
parameterGroups: [{name: logical, parameters: {rds.logical_replication: "1"}}]
instances:
  - {id: app, engine: postgres, version: "13.20", parameterGroup: logical, live: {}}
  - {id: publisher, engine: postgres, version: "13.20", parameterGroup: logical, live: {}}
`

// A physical copy of a subscriber has its subscription, and takes the slot whenever that is free.
func TestACopyOfASubscriberLeavesItsSlotAlone(t *testing.T) {
	t.Parallel()
	scenario, err := simulator.Parse([]byte(subscriberAndPublisher))
	check(t, err)
	e := postgres
	e.to = "13.22"
	a := start(t, e, scenario, t.TempDir())
	app, publisher := a.connect("app"), a.connect("publisher")
	host, port, err := net.SplitHostPort(a.state("publisher").Endpoint)
	check(t, err)
	publisher.exec("CREATE TABLE orders (id int PRIMARY KEY)", "CREATE PUBLICATION orders FOR TABLE orders", "INSERT INTO orders SELECT generate_series(1, 300)")
	app.exec("CREATE TABLE orders (id int PRIMARY KEY)", fmt.Sprintf(
		"CREATE SUBSCRIPTION orders CONNECTION 'host=%s port=%s dbname=app user=%s password=%s' PUBLICATION orders", host, port, live.MasterUser, live.MasterPassword))
	const count, slotInUse = "SELECT count(*) FROM orders", "SELECT active FROM pg_replication_slots WHERE slot_name = 'orders'"
	a.await("the subscriber has the first rows", func() bool {
		return app.value(count) == "300" && app.value("SELECT srsubstate::text FROM pg_subscription_rel") == "r"
	})

	result := a.upgrade(`"rehearse": "only"`, `"keepCopyFor": "24h"`)
	wantOutcome(t, result, api.Planned)
	theCopy := a.connect(result.Rehearsal.Copy.ID)
	theCopy.want("SELECT count(*) FROM pg_subscription WHERE subenabled", "1")
	theCopy.want("SHOW max_logical_replication_workers", "0")

	app.exec("ALTER SUBSCRIPTION orders DISABLE")
	a.await("the slot is free", func() bool { return publisher.value(slotInUse) == "false" })
	publisher.exec("INSERT INTO orders SELECT generate_series(301, 500)")
	time.Sleep(2 * time.Second) // four of a worker's retries
	app.exec("ALTER SUBSCRIPTION orders ENABLE")
	a.await("the subscriber has every row", func() bool { return app.value(count) == "500" })
	theCopy.want(count, "300")

	// A copy with production's own group shows that the harm is real.
	ok(t)(a.api.RestoreDBInstanceToPointInTime(t.Context(), &rds.RestoreDBInstanceToPointInTimeInput{
		SourceDBInstanceIdentifier: new("app"), TargetDBInstanceIdentifier: new("plain"), UseLatestRestorableTime: new(true), DBParameterGroupName: new("logical"),
	}))
	a.awaitAvailable("plain")
	plain := a.connect("plain")
	app.exec("ALTER SUBSCRIPTION orders DISABLE")
	a.await("the subscriber has let go", func() bool { return app.value("SELECT count(pid) FROM pg_stat_subscription") == "0" })
	publisher.exec("INSERT INTO orders SELECT generate_series(501, 700)")
	a.await("the plain copy has taken the rows", func() bool { return plain.value(count) == "700" })
	app.want(count, "500")
}
