package wayback

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

var noon = time.Date(2026, 5, 12, 12, 0, 0, 0, time.UTC)

func instance(id, resourceID, version string) database.Database {
	ref := database.Ref{Kind: database.KindInstance, ID: id, Region: "us-east-1", ARN: "arn:" + id}
	node := database.Node{Ref: ref, ResourceID: resourceID, Version: version, Status: database.Available}
	return database.Database{Ref: ref, Engine: "postgres", Members: []database.Member{{Node: node, Role: database.Primary}}}
}

var (
	blue  = instance("app", "blue", "13.22")
	green = instance("app", "green", "17.6")
)

func switched(status run.ReplicationStatus) *run.WayBack {
	return &run.WayBack{Before: blue, To: "17.6", Green: &green.Members[0], Since: noon, Replication: run.Replication{Status: status, For: 24 * time.Hour, Until: noon}}
}

func TestChoreFor(t *testing.T) {
	stopped := switched(run.Following)
	stopped.Revert.Status = run.WritesStopped
	renaming := switched(run.Following)
	renaming.Revert.Status = run.Renaming
	for name, tc := range map[string]struct {
		record     *run.WayBack
		production database.Database
		after      time.Duration
		want       chore
	}{
		"following":                          {switched(run.Following), green, -time.Hour, watchReplication},
		"stuck":                              {switched(run.Stuck), green, -time.Hour, watchReplication},
		"expired":                            {switched(run.Following), green, 0, removeReplication},
		"lost":                               {switched(run.Lost), green, -time.Hour, removeReplication},
		"removed":                            {switched(run.Removed), green, time.Hour, noChore},
		"published, and switched over":       {switched(run.Published), green, time.Hour, startFollowing},
		"published, and never followed":      {switched(run.Published), green, 25 * time.Hour, removeReplication},
		"published, and maybe switching":     {switched(run.Published), blue, time.Hour, noChore},
		"published, and never switched over": {switched(run.Published), blue, 2 * time.Hour, unpublishGreen},
		"a revert that stopped writes":       {stopped, green, time.Hour, reopenProduction},
		"a revert that is renaming":          {renaming, green, time.Hour, noChore},
	} {
		if got := choreFor(tc.record, tc.production.Primary(), noon.Add(tc.after)); got != tc.want {
			t.Errorf("%s: got the chore %d, want %d", name, got, tc.want)
		}
	}
}

func TestAnUpgradeThatCameToNothingLeavesTheRecordBeforeIt(t *testing.T) {
	first, s := switched(run.Removed), &run.State{}
	s.Production.Adopt(green, plan.Plan{From: "17.6", To: "17.7", Hops: []plan.Hop{{From: "17.6", To: "17.7"}}})
	second := recordFor(s, first)
	if got := inForce(second, green.Primary()); got == nil || got.From() != "13.22" {
		t.Errorf("while production is still on 17.6, the record in force is %+v", got)
	}
	if got := inForce(second, instance("app", "green", "17.7").Primary()); got != second {
		t.Errorf("once production is on 17.7, the record in force is %+v", got)
	}
}

func TestPlanRevertRefuses(t *testing.T) {
	old, queued := instance("app-old1", "blue", "13.22"), instance("app-old1", "blue", "13.22")
	queued.Members[0].Queued = []string{"DBInstanceClass"}
	for name, tc := range map[string]struct {
		status          run.ReplicationStatus
		production, old database.Database
		want            api.Code
	}{
		"nothing":                      {run.Following, green, old, ""},
		"lost writes":                  {run.Removed, green, old, api.WritesLost},
		"no old blue":                  {run.Following, green, database.Database{}, api.NothingToRevert},
		"another database of its name": {run.Following, instance("app", "other", "17.6"), old, api.NothingToRevert},
		"a change that is queued":      {run.Following, green, queued, api.QueuedChange},
	} {
		_, findings := planRevert(api.Request{}, switched(tc.status), tc.production, tc.old)
		if findings.Blocked() != (tc.want != "") || tc.want != "" && !findings.Has(tc.want) {
			t.Errorf("%s: got %+v, want %q", name, findings, tc.want)
		}
	}
}

func TestOnlyTheSwitchoversCoordinatesCount(t *testing.T) {
	at, found := coordinatesIn([]database.Event{
		{Message: "Binary log coordinates in green environment after switchover: file mysql-bin-changelog.000003 and position 40134574"},
		{Message: "Binlog position from crash recovery is mysql-bin-changelog.000002 157"},
	})
	if want := (sqltask.Coordinates{File: "mysql-bin-changelog.000003", Position: 40134574}); !found || at != want {
		t.Errorf("got %+v, want %+v", at, want)
	}
}
