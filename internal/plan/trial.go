package plan

import (
	"slices"

	"github.com/stepup-rds/stepup/internal/database"
)

// ForTrial begins the plan of a copy or green: production's route, with the same groups, and no steps
// yet. Counterparts maps production's clusters and instances to the trial's.
func ForTrial(p Plan, trial database.Database, counterparts map[database.Ref]database.Ref) *Draft {
	d := &Draft{Facts: Facts{Database: trial}, Plan: Plan{ID: p.ID, From: p.From, To: p.To, Hops: slices.Clone(p.Hops), Trial: true}}
	for i, hop := range d.Hops {
		d.Hops[i].Groups = OnTrial(hop.Groups, counterparts)
	}
	return d
}

// OnTrial moves production's attachments to its counterparts, and leaves out those that have none.
func OnTrial(attachments []database.Attachment, counterparts map[database.Ref]database.Ref) (moved []database.Attachment) {
	for _, a := range attachments {
		var member, node string
		for from, to := range counterparts {
			if from.ARN == a.Member {
				member = to.ARN
			}
			if from.ID == a.Node && from.Region == a.Group.Region && (from.Kind == database.KindCluster) == (a.Group.Kind == database.ClusterParameters) {
				node = to.ID
			}
		}
		if member != "" && node != "" {
			moved = append(moved, database.Attachment{Member: member, Node: node, Group: a.Group, Source: a.Source})
		}
	}
	return moved
}
