package bluegreen

import (
	"testing"
	"time"

	"github.com/aws/smithy-go"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

const region = "us-east-1"

var start = time.Date(2026, 3, 22, 2, 0, 0, 0, time.UTC)

func arn(resource string) string { return "arn:aws:rds:" + region + ":123456789012:" + resource }

func databaseOf(resource, status, version string) database.Database {
	ref, _ := database.ParseARN(arn(resource))
	m := database.Member{Node: database.Node{Ref: ref, Status: status, Version: version}, Engine: "postgres", Role: database.Primary}
	return database.Database{Ref: ref, Engine: m.Engine, Members: []database.Member{m}}
}

// route goes from 13.7 by a minor to 13.20, and then to 17.4.
func route() plan.Plan {
	return plan.Plan{From: "13.7", To: "17.4", Hops: []plan.Hop{{From: "13.7", To: "13.20"}, {From: "13.20", To: "17.4", Major: true, Family: "postgres17"}}}
}

type change = func(*run.State)

// stateOf returns a run that has made its deployment, and has yet to finish green.
func stateOf(changes ...change) *run.State {
	s := &run.State{Phase: run.BuildingGreen, Green: &run.Green{Deployment: "bgd-1"}, Created: []api.Created{createdDeployment(region, "bgd-1", true)}}
	d := &plan.Draft{Facts: plan.Facts{Database: databaseOf("db:orders", "available", "13.7")}, Plan: route()}
	Strategy{}.AddSteps(d)
	s.Production.Adopt(d.Database, d.Plan)
	for _, apply := range changes {
		apply(s)
	}
	return s
}

func fresh(s *run.State)       { s.Green.Deployment = "" }
func finished(s *run.State)    { s.Green.Finished = true }
func steady(s *run.State)      { s.Green.Steady = steadyReadings }
func greenFailed(s *run.State) { buildStep(s).End(api.StepFailed, start) }

func switching(status api.StepStatus, attempt int) change {
	return func(s *run.State) {
		switchoverStep(s).Begin(status, start)
		s.Green.Switchovers = attempt
	}
}

func blockedBy(code api.Code) change {
	return func(s *run.State) { s.Job().Findings.Add(api.Block(code, "orders", "", "")) }
}

func deployment(status string) database.Deployment {
	return database.Deployment{ID: "bgd-1", Region: region, Status: status}
}

func TestOnDeployment(t *testing.T) {
	for name, tc := range map[string]struct {
		state      *run.State
		deployment database.Deployment
		want       action
		code       api.Code
	}{
		"none yet":                           {stateOf(fresh), database.Deployment{}, create, ""},
		"an earlier run's is adopted":        {stateOf(fresh), deployment("AVAILABLE"), examineGreen, ""},
		"an earlier run's is being deleted":  {stateOf(fresh), deployment("DELETING"), wait, ""},
		"an earlier run's is switching over": {stateOf(fresh), deployment("SWITCHOVER_IN_PROGRESS"), watchSwitchover, ""},
		"a completed one holds the name":     {stateOf(fresh), deployment("SWITCHOVER_COMPLETED"), stop, api.BlueGreenPrerequisite},
		"made before a failover":             {stateOf(fresh), database.Deployment{ID: "bgd-1", Region: "eu-west-1", Status: "AVAILABLE"}, replace, ""},
		"provisioning":                       {stateOf(), deployment("PROVISIONING"), wait, ""},
		"a status that RDS has added":        {stateOf(), deployment("OPTIMIZING"), wait, ""},
		"invalid":                            {stateOf(), deployment("INVALID_CONFIGURATION"), diagnose, ""},
		"not provisioned":                    {stateOf(), deployment("PROVISIONING_FAILED"), diagnose, ""},
		"available after a failed upgrade":   {stateOf(), database.Deployment{ID: "bgd-1", Region: region, Status: "AVAILABLE", Upgrade: "FAILED"}, diagnose, ""},
		"deleted by someone":                 {stateOf(), database.Deployment{}, stop, api.GreenFailed},
		"switched over by someone":           {stateOf(), deployment("SWITCHOVER_COMPLETED"), watchSwitchover, ""},
		"a switchover is not asked twice":    {stateOf(switching(api.StepRequested, 1)), deployment("AVAILABLE"), watchSwitchover, ""},
		"deleted during the switchover":      {stateOf(switching(api.StepRunning, 1)), database.Deployment{}, watchSwitchover, ""},
		"a failed switchover may be retried": {stateOf(), deployment("SWITCHOVER_FAILED"), examineGreen, ""},
	} {
		if got := onDeployment(tc.state, tc.deployment); got.action != tc.want || got.blocker.Code != tc.code {
			t.Errorf("%s: got %+v, want action %d and code %q", name, got, tc.want, tc.code)
		}
	}
}

func TestOnGreen(t *testing.T) {
	green := func(status, version string) database.Database {
		return databaseOf("db:orders-green-abc", status, version)
	}
	cutOff := green("available", "17.4")
	cutOff.Members[0].Replication = "error"
	for name, tc := range map[string]struct {
		state *run.State
		green database.Database
		want  action
	}{
		"not listed yet":               {stateOf(), database.Database{}, wait},
		"still being modified":         {stateOf(), green("modifying", "13.20"), wait},
		"after the first hop":          {stateOf(), green("available", "13.20"), upgradeGreen},
		"left on blue's version":       {stateOf(), green("available", "13.7"), diagnose},
		"made from an older blue":      {stateOf(), green("available", "13.4"), replace},
		"finished":                     {stateOf(finished), green("available", "17.4"), measureLag},
		"finished, yet short":          {stateOf(finished), green("available", "13.20"), diagnose},
		"broken":                       {stateOf(finished), green("storage-full", "17.4"), diagnose},
		"no longer getting the writes": {stateOf(finished), cutOff, diagnose},
	} {
		if got := onGreen(tc.state, tc.green); got.action != tc.want {
			t.Errorf("%s: got %+v, want action %d", name, got, tc.want)
		}
	}
}

func TestOnSwitchover(t *testing.T) {
	for name, tc := range map[string]struct {
		step   change
		status string
		after  time.Duration
		want   action
		code   api.Code
	}{
		"in progress, however long":      {switching(api.StepRunning, 1), "SWITCHOVER_IN_PROGRESS", time.Hour, wait, ""},
		"not shown within its timeout":   {switching(api.StepRequested, 1), "AVAILABLE", 4 * time.Minute, wait, ""},
		"never shown":                    {switching(api.StepRequested, 1), "AVAILABLE", 6 * time.Minute, retrySwitchover, ""},
		"one stale reading is not final": {switching(api.StepRunning, 1), "AVAILABLE", 5 * time.Second, wait, ""},
		"undone":                         {switching(api.StepRunning, 2), "SWITCHOVER_FAILED", 2 * time.Minute, retrySwitchover, ""},
		"undone three times":             {switching(api.StepRunning, 3), "SWITCHOVER_FAILED", 2 * time.Minute, stop, api.SwitchoverFailed},
	} {
		if got := onSwitchover(stateOf(tc.step), deployment(tc.status), start.Add(tc.after)); got.action != tc.want || got.blocker.Code != tc.code {
			t.Errorf("%s: got %+v, want action %d and code %q", name, got, tc.want, tc.code)
		}
	}
}

func TestOnRefusal(t *testing.T) {
	const busy = "InvalidBlueGreenDeploymentStateFault"
	for _, tc := range []struct {
		status, code   string
		after          time.Duration
		blocked, spent bool
	}{
		{"AVAILABLE", busy, time.Minute, false, false},
		{"AVAILABLE", busy, 24 * time.Hour, true, false},
		{"SWITCHOVER_FAILED", busy, time.Minute, false, false},
		{"SWITCHOVER_FAILED", busy, recoveryTime, true, true},
		{"SWITCHOVER_FAILED", "Throttling", 24 * time.Hour, true, false}, // that says nothing of green
	} {
		s := stateOf(func(s *run.State) { s.Green.RefusedSince = start })
		blockers, spent := onRefusal(s, deployment(tc.status), &smithy.GenericAPIError{Code: tc.code}, start.Add(tc.after))
		if blockers.Has(api.SwitchoverFailed) != tc.blocked || spent != tc.spent {
			t.Errorf("%+v: got %v, and spent is %t", tc, blockers, spent)
		}
	}
}
