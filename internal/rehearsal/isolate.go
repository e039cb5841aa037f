package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/isolation"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// planIsolation plans the copy's groups, and refuses a copy that only its network could keep from production.
func planIsolation(d *plan.Draft) {
	primary := d.Database.Primary()
	var unstoppable []string
	d.CopyGroups, unstoppable = isolation.Substitutes(d, d.HeldBy(primary), isolation.Everything, "isolated")
	mysql := version.IsMySQL(primary.Engine)
	if mysql && d.Database.Kind != database.KindGlobal && (primary.Replication != "" || primary.Traits.PartOf != nil) {
		unstoppable = append(unstoppable, "replication from an outside server")
	}
	const fix = `Name a security group without outbound rules for the copy: "copySecurityGroups": ["sg-..."].`
	switch {
	case len(d.Request.CopySecurityGroups) > 0:
	case len(unstoppable) > 0:
		d.Findings.Add(api.Block(api.CopyNotIsolated, primary.ID,
			fmt.Sprintf("A copy of %s would reach whatever %[1]s reaches, and no parameter can stop this on it: %s.", primary.ID, strings.Join(unstoppable, "; ")), fix, unstoppable...))
	case mysql:
		d.Findings.Add(api.Warn(api.CopyNotIsolated, primary.ID,
			fmt.Sprintf("RDS shows no replication into %s. If it does replicate from an outside server, so will its copy, since no parameter can stop that.", primary.ID), fix))
	}
}

// isolated returns a node of the primary with the group that its copy gets. It makes that group,
// and reports whether it can be used yet.
func isolated(ctx context.Context, w *workflow.Workflow, s *run.State, n database.Node) (_ database.Node, ready bool, err error) {
	j, group := &s.Production, n.Parameters()
	sub, planned := j.Plan.CopyGroups.For(group)
	if !planned && len(j.Plan.CopyGroups) > 0 && group.Name != "" {
		j.Findings.Add(api.Block(api.PlanMoved, n.ID, fmt.Sprintf("%s has been given the group %s since the plan was made.", n.ID, group.Name),
			"Plan again: a new run starts from the database as it is now.", "groups"))
		return n, false, nil
	}
	n.ParameterGroup = sub.Group().Name
	ready, err = w.IsolatingGroup(ctx, s, sub)
	return n, ready, err
}

// substitutesAhead returns those that the copy's majors attach.
func substitutesAhead(all plan.Substitutes, hops []plan.Hop) plan.Substitutes {
	return slices.DeleteFunc(all.Needed(), func(sub plan.Substitute) bool {
		return !slices.ContainsFunc(hops, func(hop plan.Hop) bool {
			return slices.ContainsFunc(hop.Groups, func(a database.Attachment) bool { return a.Group == sub.Group() })
		})
	})
}
