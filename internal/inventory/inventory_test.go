package inventory_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/inventory"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const estate = `
formatVersion: 1
date: "2026-12-01T09:00:00Z"
catalogue:
  lifecycles:
    - {engine: mysql, major: "8.0", standardEnd: "2026-07-31T00:00:00Z", extendedEnd: "2029-07-31T00:00:00Z"}
    - {engine: aurora-mysql, major: "5.7", standardEnd: "2024-10-31T00:00:00Z", extendedEnd: "2027-02-28T00:00:00Z"}
globalClusters:
  - {id: orders, engine: aurora-postgresql, version: "15.10", members: [{region: us-west-2}, {region: us-east-1}]}
clusters:
  - {id: shop, engine: aurora-mysql, version: 5.7.mysql_aurora.2.12.4, class: db.r6g.4xlarge, tags: {"=cmd": "<script>alert(1)</script>;@x"}}
  - {id: graph, engine: neptune, version: "1.3"}
instances:
  - {id: billing, engine: mysql, version: "8.0.40", class: db.m6g.large, multiAZ: true, pending: {class: db.r6g.xlarge}, replicas: [{id: copy, region: eu-west-1}]}
  - {id: elsewhere, engine: postgres, version: "17.4", region: us-west-2}
behaviour: {pageSize: 20}
faults: {calls: [{kind: access-denied, region: ap-south-1}]}
`

func take(t *testing.T, more int, regions ...string) (inventory.Report, int) {
	scenario, err := simulator.Parse([]byte(estate))
	if err != nil {
		t.Fatal(err)
	}
	for i := range more {
		scenario.Instances = append(scenario.Instances, simulator.Instance{ID: fmt.Sprint("more-", i), Engine: "mysql", Version: "8.0.40"})
	}
	w, err := local.NewWorld(scenario)
	if err != nil {
		t.Fatal(err)
	}
	report := inventory.Take(t.Context(), w.Workflow.RDS, inventory.Scope{Roles: []string{""}, Regions: regions}, inventory.DefaultRate, scenario.Date.Add(time.Hour))
	for _, call := range w.RDS.Calls() {
		if call.Write {
			t.Errorf("it called %s", call.Action)
		}
	}
	return report, len(w.RDS.Calls())
}

func TestEachDatabaseComesOnceTheMostUrgentFirst(t *testing.T) {
	report, _ := take(t, 0, "us-east-1", "eu-west-1", "ap-south-1")
	var got []string
	for _, d := range report.Databases {
		got = append(got, fmt.Sprint(d.Database, " ", d.Region, " ", len(d.Members), " ", d.Behind(), " ", d.NextMajor != "", " ", d.Urgency(), " ", d.Charge, " ", d.Queued))
	}
	if diff := cmp.Diff([]string{
		"shop us-east-1 1 true true ended {16 2336 2336 true} []", // in its third year
		"billing us-east-1 2 true true ended {6 438 876 true} [billing: DBInstanceClass]",
		"orders us-west-2 2 true true  {4 292 584 false} []",
		"graph us-east-1 1 false false  {0 0 0 false} []",
	}, got); diff != "" {
		t.Error(diff)
	}
	if len(report.Unread) != 1 || report.Unread[0].Region != "ap-south-1" {
		t.Errorf("unread: %v", report.Unread)
	}
}

func TestCallsGoByPagesNotByDatabases(t *testing.T) {
	_, few := take(t, 0, "us-east-1")
	if _, many := take(t, 100, "us-east-1"); many != few+5 {
		t.Errorf("five more pages of databases take %d more calls", many-few)
	}
}

func TestTagsStayText(t *testing.T) {
	report, _ := take(t, 0, "us-east-1")
	var page, sheet strings.Builder
	if err := report.WriteHTML(&page); err != nil || strings.Contains(page.String(), "<script>alert") || !strings.Contains(page.String(), "&lt;script&gt;alert") {
		t.Errorf("the page does not show the tag as text: %v", err)
	}
	if err := report.WriteCSV(&sheet); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(sheet.String())).ReadAll()
	if err != nil || rows[1][16] != "'=cmd=<script>alert(1)</script>;'@x" {
		t.Errorf("got %q, %v", rows, err)
	}
}
