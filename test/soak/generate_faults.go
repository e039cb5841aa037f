package soak

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/statemachine"
)

// faultKinds lists every kind, some more than once so that they are drawn more often.
var faultKinds = []FaultKind{
	Throttle, ServerError, LostReply, LostReply, StaleRead, StaleRead, KillBefore, KillAfter, KillAfter, InvokeAgain, InvokeTwice,
	Abort, Abort, Vanish, AbortInFlight, Cancel, StoreDown, StoreLostReply, TopicDown,
}

// A site is a state, with the beginnings of the names of calls that its handler makes.
type site struct {
	state         string
	reads, writes []string
	// visits is about how often a run comes by.
	visits int
}

var sites = []site{
	{"ValidateTargetVersion", []string{"Describe", "DescribeDBEngine", "DescribeDBParam", "DescribeDBClusterParam", "DescribeOrderable", "List"}, nil, 1},
	{"Prepare", []string{"Describe", "DescribeEvents", "DescribeDBLog"}, []string{"Create", "Create", "Modify"}, 2},
	{"UpgradeSecondary", []string{"Describe", "DescribeEvents"}, []string{"Modify"}, 1},
	{"UpgradePrimary", []string{"Describe", "DescribeEvents"}, []string{"Modify"}, 1},
	{"PollStatus", []string{"Describe", "DescribeDBInstances", "DescribeDBClusters", "DescribeEvents"}, nil, 4},
	{"CheckUpgradeLogs", []string{"Describe", "Download"}, nil, 1},
	{"RestoreSettings", []string{"Describe"}, []string{"Modify", "Reboot", "AddTags"}, 3},
	{"Rehearse", []string{"Describe"}, []string{"Restore", "Create", "Delete"}, 5},
	{"BlueGreen", []string{"Describe", "DescribeBlueGreen"}, []string{"Create", "Switchover", "Delete"}, 12},
	{"AwaitApproval", nil, nil, 1},
	{"Report", []string{"Describe"}, nil, 1},
}

var stateNames = sync.OnceValue(func() []string {
	var definition struct{ States map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(statemachine.Upgrade), &definition); err != nil {
		panic(err)
	}
	return slices.Sorted(maps.Keys(definition.States))
})

func (d *draft) faults() {
	d.Deployed = d.chance(50)
	for range oneOf(d, 0, 1, 1, 2, 2, 3, 4) {
		d.Faults = append(d.Faults, d.fault(oneOf(d, faultKinds...)))
	}
	if d.Deployed {
		d.trait("run: deployed")
	}
}

func (d *draft) fault(kind FaultKind) Fault {
	at := oneOf(d, where(sites, d.reaches)...)
	if (kind == LostReply || kind == KillAfter || kind == InvokeAgain || kind == InvokeTwice) && d.chance(60) {
		at = oneOf(d, where(sites, func(s site) bool { return d.reaches(s) && s.writes != nil })...)
	}
	f := Fault{Kind: kind, State: at.state, Skip: d.IntN(at.visits)}
	onWrite := at.writes != nil && d.chance(65)
	outlasting := 12 // more than the definition retries
	if kind == Throttle {
		outlasting = 52
	}
	lasting := func() int { return oneOf(d, 1, 1, 1, 1, 2, 3, outlasting) }
	switch kind {
	case Abort, Vanish:
		if f.State, f.Skip = oneOf(d, stateNames()...), 0; d.chance(60) {
			f.State, f.Skip = "", d.IntN(35)
		}
	case Throttle, ServerError, LostReply:
		if f.Count = lasting(); onWrite {
			f.Call, f.After = oneOf(d, at.writes...), oneOf(d, 0, 0, 0, 1)
		} else if at.reads != nil {
			f.Call, f.Tries = oneOf(d, at.reads...), oneOf(d, 0, 1, 2)
		}
	case StaleRead:
		f.Call, f.Count = oneOf(d, "Describe", "Describe", "DescribeDBClusters", "DescribeDBInstances"), oneOf(d, 1, 2, 3)
	case KillBefore, KillAfter:
		if f.Count, f.After = lasting(), d.IntN(10); onWrite {
			f.Call, f.After = oneOf(d, at.writes...), oneOf(d, 0, 0, 0, 1)
		}
	case Cancel, AbortInFlight:
		d.Deployed = d.Deployed || kind == AbortInFlight
		if f.Call, f.After = "store", d.IntN(4); onWrite {
			f.Call, f.After = oneOf(d, at.writes...), 0
		}
	case StoreDown, StoreLostReply:
		if f.Call, f.Count, f.After = "store", lasting(), oneOf(d, 0, 0, 1, 2); d.chance(40) {
			f.State, f.Skip = "", d.IntN(10)
		}
	case TopicDown:
		f = Fault{Kind: kind, Call: "topic", State: "Report"}
		if d.Request.Approval && d.chance(50) {
			f.State = "AwaitApproval"
		}
	case InvokeAgain, InvokeTwice:
		f.Count = oneOf(d, 1, 1, 3)
	}
	return f
}

// reaches reports whether the case is likely to come to a site, so that few faults go unused.
func (d *draft) reaches(s site) bool {
	switch s.state {
	case "UpgradeSecondary":
		return len(d.members()) > 1
	case "RestoreSettings":
		return d.major()
	case "Rehearse":
		return d.Request.Rehearse != ""
	case "BlueGreen":
		return d.Request.Strategy == api.BlueGreen
	case "AwaitApproval":
		return d.Request.Approval
	}
	return true
}

// executions starts the request more than once.
func (d *draft) executions() {
	if d.chance(12) {
		d.Rivals = append(d.Rivals, d.seconds(0, 0, 0, 5, 20, 90))
	}
	for range oneOf(d, 0, 1, 1, 2) {
		d.Restarts = append(d.Restarts, d.seconds(1, 1, 15, 120, 3000))
	}
}
