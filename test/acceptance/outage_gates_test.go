package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// throttledAtTheGates returns an account in which RDS throttles the last reading before a request's
// switchover, and how long after the start that begins.
func throttledAtTheGates(t *testing.T, account string, request []byte) (string, time.Duration) {
	const reading = "DescribeBlueGreenDeployments"
	r := open(t, parse(t, account)).run(request)
	at := slices.IndexFunc(r.calls, func(c simulator.Call) bool { return c.Action == "SwitchoverBlueGreenDeployment" })
	before := where(r.calls[:at], func(c simulator.Call) bool { return c.Action == reading })
	return account + fmt.Sprintf("faults: {calls: [{kind: throttle, action: %s, skip: %d, count: 15}]}\n", reading, len(before)-1), r.calls[at].Time.Sub(r.StartedAt)
}

// Throttling holds a call back after the gates were first passed, so they must be checked again when it is sent.
func TestAThrottledOutageIsHeldToItsGates(t *testing.T) {
	inWindow, unlessAlarmed := to("8.0.44", blueGreen, "window: 10:00-10:01 UTC"), to("8.0.44", blueGreen, "alarms: [errors]")
	late, _ := throttledAtTheGates(t, blueMySQL, inWindow)
	alarmed, since := throttledAtTheGates(t, blueMySQL+"alarms: [{name: errors}]\n", unlessAlarmed)
	tell(t, map[string]story{
		"a switchover, past the end of its window": {
			account: late, request: inWindow,
			then: switchedAnd(func(t *testing.T, r execution) {
				equal(t, r.accepted("SwitchoverBlueGreenDeployment")[0].Time.Format("Jan 2 15:04"), "May 13 10:00")
			}),
		},
		"a switchover, after an alarm has fired": {
			account: alarmed + fmt.Sprintf("happenings: [{after: %s, alarm: errors, state: ALARM}]", since+time.Second),
			request: unlessAlarmed, outcome: api.Refused, findings: list("blocker alarm-not-ok errors"),
			then: func(t *testing.T, r execution) { equal(t, r.callsOf("SwitchoverBlueGreenDeployment"), nil) },
		},
		"a start, past startWithin": {
			account: postgres + "faults: {calls: [{kind: throttle, action: DescribeDBEngineVersions, count: 150}]}",
			request: to("15.12", "startWithin: 10m"), outcome: api.Refused, findings: list("blocker late-start startWithin 10m"),
			then: func(t *testing.T, r execution) { wroteNothing(t, r) },
		},
		"a start, within startWithin": {
			account: postgres + "faults: {calls: [{kind: throttle, action: DescribeDBEngineVersions, count: 150}]}",
			request: to("15.12", "startWithin: 4h"), sent: minorSent,
		},
	})
}
