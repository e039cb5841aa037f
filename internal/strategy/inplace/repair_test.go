package inplace

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
)

func TestNextRepair(t *testing.T) {
	const carried, reset, aurora = "stepup-orders", "default.postgres16", "aurora-postgresql"
	instance := func(status, group, groupStatus string) part {
		return primary("done", status+" 15.7").with(func(p *part) { p.ParameterGroup, p.ParameterStatus = group, groupStatus })
	}
	clusterOf := func(engine, onWriter string) part {
		return instance("available", carried, "").with(func(p *part) {
			p.Kind, p.Engine, p.Instances = database.KindCluster, engine, []database.Instance{
				{Node: member("reader", "available 15.7").Node, ClusterParameterStatus: "pending-reboot"},
				{Node: member("writer", "available 15.7").Node, ClusterParameterStatus: onWriter, Writer: true},
			}
		})
	}
	const s = time.Second
	for name, tc := range map[string]struct {
		member part
		made   verb // the repair that was made earlier, if any
		ago    time.Duration
		want   verb
		node   string
	}{
		"in effect":                         {instance("available", carried, "in-sync"), settled, 0, settled, ""},
		"reset by the major":                {instance("available", reset, "in-sync"), settled, 0, attachGroup, "primary"},
		"the owner's own choice is kept":    {instance("available", "theirs", "pending-reboot"), settled, 0, settled, ""},
		"busy":                              {instance("backing-up", reset, "in-sync"), settled, 0, wait, "primary"},
		"stuck":                             {instance("storage-full", reset, "in-sync"), settled, 0, giveUp, "primary"},
		"a group is attached once":          {instance("available", reset, "in-sync"), attachGroup, 30 * s, wait, "primary"},
		"even if it never shows":            {instance("available", reset, "in-sync"), attachGroup, time.Hour, giveUp, "primary"},
		"in-sync may be stale at first":     {instance("available", carried, "in-sync"), attachGroup, 5 * s, wait, "primary"},
		"being applied":                     {instance("available", carried, "applying"), attachGroup, 90 * s, wait, "primary"},
		"not applied":                       {instance("available", carried, "failed-to-apply"), attachGroup, 90 * s, giveUp, "primary"},
		"in need of a reboot":               {instance("available", carried, "pending-reboot"), attachGroup, 90 * s, rebootNode, "primary"},
		"a node is rebooted once":           {instance("available", carried, "pending-reboot"), rebootNode, 30 * s, wait, "primary"},
		"even if that does not help":        {instance("available", carried, "pending-reboot"), rebootNode, time.Hour, giveUp, "primary"},
		"Aurora's writer goes first":        {clusterOf(aurora, "pending-reboot"), settled, 0, rebootNode, "writer"},
		"and then its reader":               {clusterOf(aurora, "in-sync"), settled, 0, rebootNode, "reader"},
		"a Multi-AZ cluster reboots as one": {clusterOf("postgres", "pending-reboot"), settled, 0, rebootNode, "primary"},
	} {
		t.Run(name, func(t *testing.T) {
			j, m := jobOf(tc.member), tc.member.Member
			owed := m.Attachments()[0]
			owed.Group.Name = carried
			j.Plan.Hops[0].Groups = []database.Attachment{owed}
			if tc.made != settled {
				j.Acted = map[string]time.Time{repair{Verb: tc.made, Node: m.Node, Group: owed.Group}.key(): start}
			}
			if got := nextRepair(j, m, start.Add(tc.ago)); got.Verb != tc.want || got.Node.ID != tc.node {
				t.Errorf("got verb %d on %q (%s), want %d on %q", got.Verb, got.Node.ID, got.Reason, tc.want, tc.node)
			}
		})
	}
}
