package simulator_test

import (
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/simulator"
)

func TestCallFaults(t *testing.T) {
	for kind, code := range map[string]string{"throttle": "Throttling", "server-error": "InternalFailure", "access-denied": "AccessDenied"} {
		w := newWorld(t, oneInstance+"faults: {calls: [{kind: "+kind+", action: DescribeDBInstances, skip: 1, count: 1}]}")
		w.instance("app")
		w.refused(errOf(w.DescribeDBInstances(t.Context(), nil)), code, "")
		w.instance("app")
		equal(t, w.sim.Calls()[1].ErrorCode, code)
	}
}

func TestStaleRead(t *testing.T) {
	w := newWorld(t, oneInstance+"faults: {calls: [{kind: stale-read, action: DescribeDBInstances, skip: 1, count: 1}]}")
	w.instance("app")
	w.accepted(w.upgradeInstance("app", "15.12"))
	w.wait(time.Hour)
	equal(t, *w.instance("app").EngineVersion, "15.10")
	equal(t, *w.instance("app").EngineVersion, "15.12")
}

func TestLostReplyStillStartsTheUpgrade(t *testing.T) {
	for _, overHTTP := range []bool{false, true} {
		w := newWorld(t, oneInstance+"faults: {calls: [{kind: lost-reply, action: ModifyDBInstance}]}")
		if overHTTP {
			server := httptest.NewServer(w.sim)
			t.Cleanup(server.Close)
			w.Client = rds.New(w.Options(), func(o *rds.Options) { o.BaseEndpoint, o.HTTPClient = &server.URL, server.Client() })
		}
		if w.upgradeInstance("app", "15.12") == nil {
			t.Error("the reply arrived")
		}
		equal(t, *w.instance("app").PendingModifiedValues.EngineVersion, "15.12")
		call := w.sim.Calls()[0]
		equal(t, call.Write && call.ReplyLost && call.ErrorCode == "", true)
	}
}

func TestRepliesCarryRDSsOwnTime(t *testing.T) {
	w := newWorld(t, "behaviour: {clockSkew: -30s}")
	got, _ := middleware.GetServerTime(must(w.DescribeDBClusters(t.Context(), nil)).ResultMetadata)
	equal(t, got, start.Add(-30*time.Second))
}

func TestOnlyOneOfManyConcurrentCallsUpgrades(t *testing.T) {
	w := newWorld(t, oneCluster)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { _ = w.upgradeCluster("app", "15.12") })
	}
	group.Wait()
	equal(t, []int{len(w.sim.Calls()), len(w.sim.Upgrades())}, []int{8, 1})
}

func TestParseExplainsMistakes(t *testing.T) {
	const header = "formatVersion: 1\n"
	for text, want := range map[string]string{
		"name: x":                       `add "formatVersion: 1"`,
		"formatVersion: 2":              "format version 2",
		header + "clusers: []":          "clusters",
		header + "timing: {minor: 5}":   "5m",
		header + "clusters: [{id: a}]":  "an engine and a version",
		header + "quotas: {Snaps: {}}":  "ManualSnapshots",
		header + "optionGroups: [{}]":   "an engine and a major",
		header + "globalClusters: [{}]": "members",

		header + "faults: {calls: [{kind: slow}]}":                                      "throttle",
		header + oneInstance + "happenings: [{database: ap}]":                           "app (us-east-1)",
		header + "instances: [{id: a, engine: postgres, version: '15.99'}]":             "catalogue.versions",
		header + "instances: [{id: a, engine: postgres, version: '15.7', window: '1'}]": "sat:08:20",
	} {
		if _, err := simulator.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestEverySwitchIsDocumented(t *testing.T) {
	page := string(must(os.ReadFile("../../docs/scenarios.md")))
	for field := range reflect.TypeFor[simulator.Behaviour]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !strings.Contains(page, "`"+name+"`") {
			t.Errorf("docs/scenarios.md lacks the switch %s", name)
		}
	}
}
