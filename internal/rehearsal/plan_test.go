package rehearsal

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

func TestACopyTakesTheSameRouteAndNeverActsOnProduction(t *testing.T) {
	attach := func(member, id string, kind database.GroupKind, group string) database.Attachment {
		return database.Attachment{Member: "arn:" + member, Node: id, Source: "custom", Group: database.Group{Kind: kind, Region: "us-east-1", Name: group}}
	}
	groups := []database.Attachment{
		attach("orders", "orders", database.ClusterParameters, "for-cluster"),
		attach("orders", "reader", database.InstanceParameters, "for-reader"),
		attach("orders", "writer", database.InstanceParameters, "for-writer"),
		attach("secondary", "secondary", database.ClusterParameters, "for-secondary"),
	}
	groups[0].NotedOn = "arn:for-cluster" // production's debts are not the copy's to pay
	production := &run.Job{Database: cluster("orders", "reader", "writer"), Plan: plan.Plan{From: "15.5", To: "16.4", Hops: []plan.Hop{
		{From: "15.5", To: "15.7"}, {From: "15.7", To: "16.4", Major: true, Groups: slices.Clone(groups)},
	}}}
	production.Database.Kind = database.KindGlobal
	theCopy := cluster("copy", "copy-1")

	got := planCopy(production, theCopy)

	var upgrades []string
	for _, step := range got.Steps {
		if step.Member != theCopy.Ref || step.Action == api.TakeSnapshot {
			t.Errorf("the plan has the step %s on %s", step.Action, step.Member.ID)
		}
		if step.Action == api.UpgradeMember {
			upgrades = append(upgrades, string(step.Call)+" "+step.To)
		}
	}
	wantGroups := []database.Attachment{
		attach("copy", "copy", database.ClusterParameters, "for-cluster"),
		attach("copy", "copy-1", database.InstanceParameters, "for-writer"),
	}
	for what, diff := range map[string]string{
		"the upgrades":        cmp.Diff([]string{"ModifyDBCluster 15.7", "ModifyDBCluster 16.4"}, upgrades),
		"the copy's groups":   cmp.Diff(wantGroups, got.Hops[1].Groups),
		"production's groups": cmp.Diff(groups, production.Plan.Hops[1].Groups),
	} {
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
}
