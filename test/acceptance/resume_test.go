package acceptance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// A journey is an upgrade with many steps at which to go wrong.
type journey struct {
	account  string
	target   string
	upgrades int
	arrived  func(account)
}

// fewVersions spares each of many runs the built-in catalogue.
const fewVersions = `catalogue:
  exclusive: true
  versions:
    - {engine: aurora-postgresql, version: "15.10", targets: ["15.12", "16.8"]}
    - {engine: mysql, version: "5.7.44", targets: ["8.0.46"]}
    - {engine: mysql, version: "8.0.46", targets: ["8.4.7"]}
`

var journeys = map[string]journey{
	"global minor":   {global, "15.12", 3, func(account) {}},
	"global major":   {tunedGlobal, "16.8", 2, account.wantGlobalTuned},
	"regional major": {tunedAurora, "16.8", 1, func(a account) { a.wantSettings("app-2", "work_mem", "65536") }},
	"two majors with a replica": {
		`instances: [{id: app, engine: mysql, version: "5.7.44", parameterGroup: own, replicas: [{id: copy}]}]
parameterGroups: [{name: own, parameters: {long_query_time: "2"}}]`,
		"8.4.7", 4, func(a account) { a.wantSettings("app", "long_query_time", "2") },
	},
}

func (j journey) wantDoneOnce(a account) {
	a.t.Helper()
	j.arrived(a)
	equal(a.t, len(a.RDS.Upgrades()), j.upgrades)
	var rebooted []string
	for _, c := range a.callsOf("RebootDBInstance") {
		if id := c.Params.Get("DBInstanceIdentifier"); c.ErrorCode == "" && slices.Contains(rebooted, id) {
			a.t.Errorf("%s was rebooted twice", id)
		} else if c.ErrorCode == "" {
			rebooted = append(rebooted, id)
		}
	}
}

func (a account) writeCount() int {
	return len(where(a.RDS.Calls(), func(c simulator.Call) bool { return c.Write }))
}

func TestARunThatDiesAfterAnyWriteIsFinishedByTheSameRequest(t *testing.T) {
	t.Parallel()
	for name, j := range journeys {
		scenario := brisk(parse(t, fewVersions+j.account))
		var points []int
		whole := open(t, scenario)
		whole.runUntil(to(j.target, major), func(execution) bool {
			points = slices.Compact(append(points, whole.writeCount()))
			return false
		})
		for _, writes := range points[1:] {
			for _, pause := range []time.Duration{0, 3 * time.Hour} {
				t.Run(fmt.Sprintf("%s/%d writes/%v later", name, writes, pause), func(t *testing.T) {
					t.Parallel()
					a := open(t, scenario)
					request := to(j.target, major, "planId: "+a.run(to(j.target, major, dryRun)).PlanID)
					first := a.runUntil(request, func(execution) bool { return a.writeCount() >= writes })
					a.wait(pause)
					if next := a.run(request); next.Outcome != api.Unchanged {
						next.want(api.Upgraded)
					}
					j.wantDoneOnce(a)
					if first.Outcome == api.Unfinished {
						equal(t, len(a.ownSnapshots()), 1)
					}
					a.run(request).want(api.Unchanged)
				})
			}
		}
	}
}

// Lambda may run a function twice, and the first answer is then lost.
func TestEveryHandlerMayRunTwice(t *testing.T) {
	t.Parallel()
	for name, j := range journeys {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, brisk(parse(t, fewVersions+j.account)))
			for name, handler := range a.Handlers {
				a.Handlers[name] = func(ctx context.Context, payload []byte) ([]byte, error) {
					_, _ = handler(ctx, payload)
					return handler(ctx, payload)
				}
			}
			a.run(to(j.target, major)).want(api.Upgraded)
			j.wantDoneOnce(a)
			equal(t, len(a.ownSnapshots()), 1)
		})
	}
}

func TestAnyWriteMayGoWrongOnce(t *testing.T) {
	t.Parallel()
	for name, j := range journeys {
		scenario := brisk(parse(t, fewVersions+j.account))
		actions := map[string]bool{}
		for _, write := range open(t, scenario).run(to(j.target, major)).writes() {
			actions[strings.Fields(write)[0]] = true
		}
		for action := range actions {
			for _, kind := range []simulator.CallFaultKind{simulator.LostReply, simulator.ServerError, simulator.Throttle} {
				t.Run(fmt.Sprintf("%s/%s/%s", name, action, kind), func(t *testing.T) {
					t.Parallel()
					faulty := scenario
					faulty.Faults.Calls = []simulator.CallFault{{Kind: kind, Action: action, Count: 1}}
					r := open(t, faulty).run(to(j.target, major)).want(api.Upgraded)
					j.wantDoneOnce(r.account)
					equal(t, len(r.ownSnapshots()), 1)
				})
			}
		}
	}
}

func TestTheRunThatFinishesAMajorListsTheWorkLeft(t *testing.T) {
	t.Parallel()
	a := open(t, brisk(parse(t, tunedGlobal)))
	a.runUntil(to("16.8", major), entering("RestoreSettings")).want(api.Unfinished, "blocker settings-owed east", "blocker settings-owed eu")
	r := a.run(to("16")).want(api.Upgraded)
	a.wantGlobalTuned()
	equal(t, r.sent(), nil)
	contains(t, strings.Join(r.HandBack.ToDo, " "), "ANALYZE", "ALTER EXTENSION", "Import")
}

func TestAFailedRunIsNotResumed(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, postgres+failsWith(precheckLog, slotsLog)))
	a.run(to("16.8", major)).want(api.Failed)
	a.run(to("16.8", major)).want(api.Upgraded)
	equal(t, len(a.ownSnapshots()), 2)
}

func TestAnUpgradeThatOthersBegan(t *testing.T) {
	const lost = "faults: {calls: [{kind: lost-reply, action: ModifyDBCluster}], upgrades: [{hidden: true, reason: 'Upgrade prechecks failed.'}]}"
	tell(t, map[string]story{
		"is adopted while it runs":         {account: cluster("upgrading: {to: '15.12'}"), request: to("15.12"), findings: list("info upgrade-adopted"), then: wroteNothing},
		"is adopted while it starts":       {account: instance("upgrading: {to: '15.12', startsIn: 8m}"), request: to("15.12"), then: wroteNothing},
		"is adopted for a prefix":          {account: instance("upgrading: {to: '16.8'}"), request: to("16", major), then: wroteNothing},
		"is adopted with nothing pending":  {account: cluster("upgrading: {to: '15.12'}") + "behaviour: {clustersHidePending: true, pendingClearsAtStart: true}", request: to("15.12"), then: wroteNothing},
		"is adopted on a global database":  {account: global + "    upgrading: {to: '16.8', startsIn: 2m}", request: to("16.8", major), then: wroteNothing},
		"is adopted, and may fail":         {account: instance("upgrading: {to: '16.8'}") + failsWith(precheckLog, slotsLog), request: to("16.8", major), outcome: api.Failed, then: wroteNothing},
		"is waited for if it goes further": {account: instance("upgrading: {to: '15.12'}"), request: to("15.14"), sent: list("ModifyDBInstance app 15.14")},
		"is not repeated after a lost reply and a quick failure": {
			account: aurora + lost, request: to("16.8", major), outcome: api.Failed, sent: list("ModifyDBCluster app 16.8"),
		},
		"is watched for ten minutes if queued, and then applied": {
			account: cluster("pending: {version: '15.12'}"), request: to("15.12"), sent: list("ModifyDBCluster app 15.12"),
			then: func(t *testing.T, r execution) {
				if waited := r.callsOf("CreateDBClusterSnapshot")[0].Time.Sub(r.StartedAt); waited < 10*time.Minute {
					t.Errorf("the snapshot was taken after %v", waited)
				}
			},
		},
		"is not applied with someone's other changes": {
			account: instance("pending: {version: '15.12', storage: 200}"), request: to("15.12"), outcome: api.Refused, findings: list("blocker queued-change"), then: wroteNothing,
		},
	})
}
