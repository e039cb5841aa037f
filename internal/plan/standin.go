package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

const (
	// CopyPrefix begins the name of every rehearsal's copy. The stack may modify and delete by it.
	CopyPrefix = Prefix + "copy-"
	// CopyTag holds the ARN of the database that a copy was made from.
	CopyTag = "stepup:copy-of"
)

// CopyOf names a run's copy of a database's primary, leaving room for an instance's suffix.
func CopyOf(db database.Database, executionID string) database.Ref {
	primary := db.Primary()
	return database.Ref{Kind: primary.Kind, Region: primary.Region, ID: CopyPrefix + slug(primary.ID, 36) + "-" + digest(8, db.ARN, executionID)}
}

// IsCopy reports whether a cluster or an instance is a rehearsal's, and so ours to delete. It takes both the name and the tag.
func IsCopy(n database.Node) bool {
	return strings.HasPrefix(n.ID, CopyPrefix) && n.Tags[CopyTag] != ""
}

// IsSnapshotOfCopy reports whether a copy's snapshot is one that RDS took for the upgrade, rather than a person.
func IsSnapshotOfCopy(name string) bool { return strings.HasPrefix(name, "preupgrade-"+CopyPrefix) }

// ForCopy returns the real plan's route, with the same groups, for a copy of the primary.
func ForCopy(request api.Request, db database.Database, p Plan, theCopy database.Database) Plan {
	primary, standIn := db.Primary(), theCopy.Primary()
	writer, _ := primary.LogHost()
	host, _ := standIn.LogHost()
	d := standInDraft(request, p, theCopy, map[database.Ref]database.Ref{primary.Ref: standIn.Ref, writer: host})
	for _, hop := range d.Hops {
		d.Steps = append(d.Steps, carrySteps(theCopy, hop)...)
	}
	d.planHops()
	return d.Plan
}

// ForGreen returns what is left of the route for green, and the groups that it lacks for the part
// that RDS has done: a deployment takes one name for all regions and instances, and no option group.
// Counterparts maps blue's clusters and instances to green's.
func ForGreen(request api.Request, p Plan, green database.Database, counterparts map[database.Ref]database.Ref) Plan {
	d := standInDraft(request, p, green, counterparts)
	for len(d.Hops) > 0 && green.Primary().At(d.Hops[0].To) {
		if d.Hops[0].Major {
			d.Owed = slices.Concat(d.Hops[0].Groups, strays(green, d.Hops[0]))
		}
		d.From, d.Hops = d.Hops[0].To, d.Hops[1:]
	}
	d.Steps = settingsSteps(green, 0, d.Owed)
	d.planHops()
	return d.Plan
}

// strays returns the default group for each of green's nodes that had it on blue, and that RDS has
// given the primary's custom one.
func strays(green database.Database, hop Hop) (owed []database.Attachment) {
	for _, m := range green.Members {
		for _, a := range m.Attachments() {
			planned := slices.ContainsFunc(hop.Groups, func(p database.Attachment) bool {
				return p.Member == a.Member && p.Node == a.Node && p.Group.Kind == a.Group.Kind
			})
			if !planned && a.Group.Kind != database.Options && !database.IsDefaultGroup(a.Group.Name) {
				a.Group.Name = "default." + hop.Family
				owed = append(owed, a)
			}
		}
	}
	return owed
}

func standInDraft(request api.Request, p Plan, standIn database.Database, counterparts map[database.Ref]database.Ref) *draft {
	d := &draft{Facts: Facts{Request: request, Database: standIn}, Plan: Plan{ID: p.ID, From: p.From, To: p.To, Hops: slices.Clone(p.Hops)}}
	for i, hop := range d.Hops {
		d.Hops[i].Groups = nil
		for _, a := range hop.Groups {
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
				d.Hops[i].Groups = append(d.Hops[i].Groups, database.Attachment{Member: member, Node: node, Group: a.Group, Source: a.Source})
			}
		}
	}
	return d
}

// Counterparts pairs blue's clusters and instances with green's: as RDS lists them, or else by RDS's way of naming.
func Counterparts(blue, green database.Database, listed map[string]string) map[database.Ref]database.Ref {
	pairs := map[database.Ref]database.Ref{}
	for _, b := range blue.Nodes() {
		for _, g := range green.Nodes() {
			named := g.Kind == b.Kind && g.Region == b.Region && strings.HasPrefix(g.ID, b.ID+"-green-")
			if listed[b.ARN] == g.ARN || listed[b.ARN] == "" && named {
				pairs[b.Ref] = g.Ref
			}
		}
	}
	return pairs
}

func (d *draft) rehearsalSteps() []api.Step {
	if d.Request.Rehearse == "" || len(d.Hops) == 0 {
		return nil
	}
	primary, summary := d.Database.Primary(), "Rehearse on a copy of %s, and go on only if that works"
	if d.Request.Rehearse == api.Only {
		summary = "Rehearse on a copy of %s, and stop there: the steps below are not taken"
	}
	return []api.Step{{Hop: d.Steps[0].Hop, Action: api.Rehearse, Member: primary.Ref, Status: api.StepPlanned, Summary: fmt.Sprintf(summary, primary.ID)}}
}

// Untested says what a rehearsal cannot show.
func Untested(db database.Database) api.Finding {
	limits := []string{"the load of your applications"}
	if version.IsPostgres(db.Engine) {
		limits = append(limits, "logical replication slots and prepared transactions, which a copy may not have")
	}
	if db.Kind == database.KindGlobal {
		limits = append(limits, "the other regions and the global call, since only the primary is copied")
	} else if len(db.Members) > 1 {
		limits = append(limits, "the replicas, which can lengthen the outage")
	}
	if version.IsAurora(db.Engine) && len(db.Primary().Instances) > 1 {
		limits = append(limits, "the readers, since the copy has only a writer")
	}
	return api.Note(api.RehearsalLimits, db.ID, "A copy's times are estimates, and it cannot show: "+strings.Join(limits, "; ")+".", "Check those yourself.")
}
