package plan

import (
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// A demand is for one more of something that a quota counts.
type demand struct {
	region, quota, what string
	// mayExist is set if the thing may have been made already, and so be among those counted.
	mayExist bool
}

func (d *Draft) checkQuotas() {
	demands := slices.Concat(d.snapshotDemands(), d.groupDemands(), d.databaseDemands())
	counts := map[demand]int64{}
	for _, n := range demands {
		counts[n]++
	}
	for i, n := range demands {
		quota, read := d.Quotas[n.region][n.quota]
		if !read || quota.Used+counts[n] <= quota.Max || slices.Contains(demands[:i], n) {
			continue
		}
		finding := api.Block(api.QuotaReached, d.Database.ID,
			fmt.Sprintf("The account has %d of its %d %s in %s, and the upgrade needs %d more.", quota.Used, quota.Max, n.what, n.region, counts[n]),
			"Delete some that are no longer needed, or raise the quota in Service Quotas.", n.quota)
		if n.mayExist {
			finding.Severity = api.Warning
		}
		d.Findings.Add(finding)
	}
}

func (d *Draft) snapshotDemands() []demand {
	switch primary := d.Database.Primary(); {
	case !d.Request.WantsSnapshot():
		return nil
	case primary.Kind == database.KindCluster:
		return []demand{{primary.Region, "ManualClusterSnapshots", "manual cluster snapshots", d.underWay()}}
	default:
		return []demand{{primary.Region, "ManualSnapshots", "manual snapshots", d.underWay()}}
	}
}

// underWay reports whether some member has a head start on the route.
func (d *Draft) underWay() bool {
	return d.Request.PlanID != "" && parseID(d.Request.PlanID).route != parseID(d.ID).route ||
		slices.ContainsFunc(d.Database.Members, func(m database.Member) bool { return m.Version != d.From || m.Upgrading() || m.Awaits(d.Hops[0].To) })
}

func (d *Draft) groupDemands() (demands []demand) {
	quotaOf := map[database.GroupKind]string{
		database.ClusterParameters: "DBClusterParameterGroups", database.InstanceParameters: "DBParameterGroups", database.Options: "OptionGroups",
	}
	exists := map[database.Group]bool{}
	for _, carried := range d.CarriedGroups {
		exists[carried.Group] = true
	}
	for _, hop := range d.Hops {
		for _, a := range hop.Groups {
			if a.Source != "" && !exists[a.Group] {
				exists[a.Group] = true
				demands = append(demands, demand{a.Group.Region, quotaOf[a.Group.Kind], noun(a.Group.Kind) + "s", false})
			}
		}
	}
	for _, s := range slices.Concat(d.Substitutes, d.CopyGroups.Needed()) {
		if !exists[s.Group()] {
			demands = append(demands, demand{s.Of.Region, quotaOf[s.Of.Kind], noun(s.Of.Kind) + "s", false})
		}
	}
	return demands
}

func (d *Draft) databaseDemands() (demands []demand) {
	mayExist := d.DuplicatesMayExist || d.MayHaveCopy
	for _, n := range d.Duplicated {
		if n.Kind == database.KindCluster {
			demands = append(demands, demand{n.Region, "DBClusters", "clusters", mayExist})
		} else {
			demands = append(demands, demand{n.Region, "DBInstances", "instances", mayExist})
		}
	}
	return demands
}

// ShortOfRoom reports whether a quota might not allow a second of each of the database's clusters and instances.
func (f Facts) ShortOfRoom() bool {
	return slices.ContainsFunc([]string{"DBClusters", "DBInstances"}, func(name string) bool {
		quota, read := f.Quotas[f.Database.Region][name]
		return read && quota.Used+int64(len(f.Database.Nodes())) > quota.Max
	})
}
