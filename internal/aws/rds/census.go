package rds

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/database"
)

// A Census is every database that has a member in some regions, each once, by its root.
type Census struct {
	Databases []database.Database
	// Standbys holds the ARNs of the Multi-AZ instances, whose standbys are billed and not listed.
	Standbys map[string]bool
	// NoExtendedSupport holds the ARNs of the members that have opted out of it.
	NoExtendedSupport map[string]bool
	// Unread says why a region could not be listed. Members there are missing from their databases.
	Unread map[string]error
}

// Census lists regions side by side, with three paged calls each, and then any other region that
// their databases reach into.
func (c *Client) Census(ctx context.Context, regions []string) Census {
	t := tally{
		Census:  Census{Standbys: map[string]bool{}, NoExtendedSupport: map[string]bool{}, Unread: map[string]error{}},
		members: map[database.Ref]database.Member{}, globals: map[string]root{},
	}
	asked := map[string]bool{}
	for next := regions; len(next) > 0; next = slices.DeleteFunc(t.reach(regions), func(region string) bool { return asked[region] }) {
		listings := make([]listing, len(next))
		var listers sync.WaitGroup
		for i, region := range next {
			if !asked[region] {
				asked[region] = true
				listers.Go(func() { listings[i] = c.list(ctx, region) })
			}
		}
		listers.Wait()
		for _, l := range listings {
			t.add(l)
		}
	}
	t.assemble()
	t.Databases = slices.DeleteFunc(t.Databases, func(db database.Database) bool {
		return !slices.ContainsFunc(db.Regions(), func(region string) bool { return slices.Contains(regions, region) })
	})
	return t.Census
}

// A listing is what one region holds.
type listing struct {
	region    string
	globals   []types.GlobalCluster
	clusters  []types.DBCluster
	instances []types.DBInstance
	err       error
}

func (c *Client) list(ctx context.Context, region string) listing {
	l, api := listing{region: region}, c.in(region)
	l.instances, l.err = all(ctx, rds.NewDescribeDBInstancesPaginator(api, &rds.DescribeDBInstancesInput{}),
		func(page *rds.DescribeDBInstancesOutput) []types.DBInstance { return page.DBInstances })
	if l.err == nil {
		l.clusters, l.err = all(ctx, rds.NewDescribeDBClustersPaginator(api, &rds.DescribeDBClustersInput{}),
			func(page *rds.DescribeDBClustersOutput) []types.DBCluster { return page.DBClusters })
	}
	if l.err == nil && len(l.clusters) > 0 {
		l.globals, l.err = all(ctx, rds.NewDescribeGlobalClustersPaginator(api, &rds.DescribeGlobalClustersInput{}),
			func(page *rds.DescribeGlobalClustersOutput) []types.GlobalCluster { return page.GlobalClusters })
		if l.err != nil && Code(l.err) != "" && Classify(l.err) == Refused { // not every region has those
			l.err = nil
		}
	}
	return l
}

// A tally gathers listings into a census.
type tally struct {
	Census
	// members goes by placeOf, since RDS names a relative by its ARN or by its identifier alone.
	members map[database.Ref]database.Member
	globals map[string]root
}

func placeOf(ref database.Ref) database.Ref {
	ref.ARN = ""
	return ref
}

func (t *tally) add(l listing) {
	if l.err != nil {
		t.Unread[l.region] = l.err
		return
	}
	const optedOut = "open-source-rds-extended-support-disabled"
	nodes := map[string]database.Node{}
	for _, d := range l.instances {
		m := instanceMember(l.region, d)
		if nodes[m.ID] = m.Node; aws.ToString(d.DBClusterIdentifier) == "" {
			t.members[placeOf(m.Ref)], t.Standbys[m.ARN] = m, aws.ToBool(d.MultiAZ)
			t.NoExtendedSupport[m.ARN] = aws.ToString(d.EngineLifecycleSupport) == optedOut
		}
	}
	for _, d := range l.clusters {
		m := clusterMember(l.region, d)
		for _, entry := range d.DBClusterMembers {
			if node, ok := nodes[aws.ToString(entry.DBInstanceIdentifier)]; ok {
				m.Instances = append(m.Instances, database.Instance{Node: node, Writer: aws.ToBool(entry.IsClusterWriter)})
			}
		}
		t.members[placeOf(m.Ref)], t.NoExtendedSupport[m.ARN] = m, aws.ToString(d.EngineLifecycleSupport) == optedOut
	}
	for _, g := range l.globals {
		t.globals[aws.ToString(g.GlobalClusterArn)] = globalRoot(l.region, g)
	}
}

// reach returns the regions of the relatives of what has been listed.
func (t *tally) reach(wanted []string) []string {
	regions := map[string]bool{}
	for _, m := range t.members {
		relatives := slices.Clone(m.Traits.Replicas)
		if m.Traits.PartOf != nil {
			relatives = append(relatives, *m.Traits.PartOf)
		}
		for _, ref := range relatives {
			regions[ref.Region] = regions[ref.Region] || sameAccount(m.Ref, ref)
		}
	}
	for _, g := range t.globals {
		clusters := clustersOf(g.global)
		ours := slices.ContainsFunc(clusters, func(m database.Member) bool { return slices.Contains(wanted, m.Region) })
		for _, m := range clusters {
			regions[m.Region] = regions[m.Region] || ours
		}
	}
	maps.DeleteFunc(regions, func(_ string, reached bool) bool { return !reached })
	return slices.Sorted(maps.Keys(regions))
}

// clustersOf returns a global database's clusters with nothing but their names and roles, the primary first.
func clustersOf(g types.GlobalCluster) []database.Member {
	var clusters []database.Member
	for _, entry := range g.GlobalClusterMembers {
		if ref, ok := database.ParseARN(aws.ToString(entry.DBClusterArn)); ok {
			m := database.Member{Node: database.Node{Ref: ref}, Role: database.Secondary}
			if aws.ToBool(entry.IsWriter) {
				m.Role = database.Primary
			}
			clusters = append(clusters, m)
		}
	}
	slices.SortFunc(clusters, func(a, b database.Member) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.ARN, b.ARN)) })
	return clusters
}

// assemble moves every member into one database: first those of global databases, then the sources
// with their replicas, and last any replica that its source does not own to.
func (t *tally) assemble() {
	for _, arn := range slices.Sorted(maps.Keys(t.globals)) {
		g := t.globals[arn]
		db := database.Database{Ref: g.Ref, Engine: aws.ToString(g.global.Engine), Status: aws.ToString(g.global.Status), Tags: tagMap(g.global.TagList)}
		clusters := clustersOf(g.global)
		for _, m := range clusters {
			db.Region = clusters[0].Region
			t.take(&db, m.Ref, m.Role, "")
		}
		if len(db.Members) > 0 {
			t.Databases = append(t.Databases, db)
		}
	}
	rest := slices.SortedFunc(maps.Values(t.members), func(a, b database.Member) int { return cmp.Compare(a.ARN, b.ARN) })
	for _, orphans := range []bool{false, true} {
		for _, m := range rest {
			if _, left := t.members[placeOf(m.Ref)]; left && (orphans || !t.hasSource(m)) {
				db := database.Database{Ref: m.Ref, Engine: m.Engine}
				t.take(&db, m.Ref, database.Primary, "")
				t.Databases = append(t.Databases, db)
			}
		}
	}
	slices.SortFunc(t.Databases, func(a, b database.Database) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.ARN, b.ARN)) })
}

func (t *tally) hasSource(m database.Member) bool {
	parent := m.Traits.PartOf
	return parent != nil && sameAccount(m.Ref, *parent) && t.members[placeOf(*parent)].Engine == m.Engine
}

// take moves a member into a database, and its replicas after it. One of another engine is a database of its own.
func (t *tally) take(db *database.Database, ref database.Ref, role database.Role, source string) {
	m, ok := t.members[placeOf(ref)]
	if !ok || role == database.Replica && m.Engine != db.Engine {
		return
	}
	delete(t.members, placeOf(ref))
	m.Role, m.Source = role, source
	db.Members = append(db.Members, m)
	for _, replica := range m.Traits.Replicas {
		if sameAccount(m.Ref, replica) {
			t.take(db, replica, database.Replica, m.ARN)
		}
	}
}
