package rds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"golang.org/x/sync/errgroup"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// A Discovery is what a name turns out to mean.
type Discovery struct {
	// Matches holds everything that bears the name. The rest is filled only if that is one thing.
	Matches []database.Ref
	// Whole is the database that the match is a member of, if it is one.
	Whole *database.Ref
	// Database is the match with all its members, if it is a whole.
	Database database.Database
	// Unsearched is why some kind of database could not be searched for the name.
	Unsearched error
}

// A root is the first reading of a database: a global cluster, or the member that heads it.
type root struct {
	database.Ref
	global types.GlobalCluster
	head   database.Member
}

// Discover finds what a request names, looking among all kinds of database unless subject has one.
func (c *Client) Discover(ctx context.Context, subject database.Ref) (Discovery, error) {
	kinds := []database.Kind{database.KindGlobal, database.KindCluster, database.KindInstance}
	if subject.Kind != "" {
		kinds = []database.Kind{subject.Kind}
	}
	roots, errs := make([]root, len(kinds)), make([]error, len(kinds))
	var lookups sync.WaitGroup
	for i, kind := range kinds {
		lookups.Go(func() {
			roots[i], errs[i] = c.root(ctx, database.Ref{Kind: kind, ID: subject.ID, Region: subject.Region})
		})
	}
	lookups.Wait()

	var d Discovery
	var found root
	for i, err := range errs {
		switch {
		case err == nil && (subject.ARN == "" || strings.EqualFold(subject.ARN, roots[i].ARN)):
			d.Matches, found = append(d.Matches, roots[i].Ref), roots[i]
		case err == nil, Classify(err) == NotFound:
		case Classify(err) == Denied, Classify(err) == Refused && kinds[i] == database.KindGlobal: // not every region has those
			d.Unsearched = cmp.Or(d.Unsearched, err)
		case Code(err) == "InvalidParameterValue": // no database of this kind can have such a name
		default:
			return Discovery{}, err
		}
	}
	if len(d.Matches) == 0 && d.Unsearched != nil && Classify(d.Unsearched) == Denied {
		return Discovery{}, d.Unsearched
	}
	if len(d.Matches) != 1 {
		return d, nil
	}
	var err error
	if d.Whole, err = c.whole(ctx, found); err != nil || d.Whole != nil {
		return d, err
	}
	d.Database, err = c.complete(ctx, found)
	return d, err
}

// Read describes a known database and all its members afresh.
func (c *Client) Read(ctx context.Context, ref database.Ref) (database.Database, error) {
	r, err := c.root(ctx, ref)
	if err != nil {
		return database.Database{}, err
	}
	return c.complete(ctx, r)
}

func (c *Client) root(ctx context.Context, ref database.Ref) (root, error) {
	if ref.Kind != database.KindGlobal {
		head, err := c.member(ctx, ref)
		return root{Ref: head.Ref, head: head}, err
	}
	out, err := c.in(ref.Region).DescribeGlobalClusters(ctx, &rds.DescribeGlobalClustersInput{GlobalClusterIdentifier: &ref.ID})
	if err != nil {
		return root{}, err
	}
	if len(out.GlobalClusters) == 0 {
		return root{}, fmt.Errorf("global database %s: %w", ref.ID, errNotListed)
	}
	return globalRoot(ref.Region, out.GlobalClusters[0]), nil
}

func globalRoot(region string, g types.GlobalCluster) root {
	ref := database.Ref{Kind: database.KindGlobal, ID: aws.ToString(g.GlobalClusterIdentifier), Region: region, ARN: aws.ToString(g.GlobalClusterArn)}
	return root{Ref: ref, global: g}
}

// whole climbs from a member to the database that it is upgraded with; nil if it stands alone.
func (c *Client) whole(ctx context.Context, r root) (*database.Ref, error) {
	var top *database.Ref
	for seen := []string{r.ARN}; r.Kind != database.KindGlobal; seen = append(seen, r.ARN) {
		parent := r.head.Traits.PartOf
		if (parent == nil || parent.Kind != database.KindGlobal) && r.Kind == database.KindCluster && version.IsAurora(r.head.Engine) {
			global, err := c.globalOf(ctx, r.Ref)
			if err != nil || global != nil {
				return global, err
			}
		}
		if parent == nil || !sameAccount(r.Ref, *parent) {
			break
		}
		above, err := c.root(ctx, *parent)
		switch {
		case err != nil && Classify(err) == NotFound:
			return top, nil
		case err != nil && Classify(err).Transient():
			return nil, err
		case err != nil: // it cannot be read, but it is known to be there
			return parent, nil //nolint:nilerr // its name is all that the caller needs
		case above.Kind != database.KindGlobal && above.head.Engine != r.head.Engine, slices.Contains(seen, above.ARN):
			return top, nil
		}
		r, top = above, &above.Ref
	}
	return top, nil
}

// globalOf searches the global databases for a cluster, whose own description need not name one.
func (c *Client) globalOf(ctx context.Context, cluster database.Ref) (found *database.Ref, err error) {
	globals, err := all(ctx, rds.NewDescribeGlobalClustersPaginator(c.in(cluster.Region), &rds.DescribeGlobalClustersInput{}),
		func(page *rds.DescribeGlobalClustersOutput) []types.GlobalCluster { return page.GlobalClusters })
	if err != nil && Classify(err).Transient() {
		return nil, err
	}
	for _, g := range globals {
		if slices.ContainsFunc(g.GlobalClusterMembers, func(m types.GlobalClusterMember) bool { return aws.ToString(m.DBClusterArn) == cluster.ARN }) {
			found = new(globalRoot(cluster.Region, g).Ref)
		}
	}
	return found, nil
}

func sameAccount(a, b database.Ref) bool {
	account := func(arn string) string { return strings.Split(arn, ":")[4] }
	return !strings.HasPrefix(a.ARN, "arn:") || !strings.HasPrefix(b.ARN, "arn:") || account(a.ARN) == account(b.ARN)
}

// complete reads the rest of a database: its regions side by side, then each generation of replicas.
func (c *Client) complete(ctx context.Context, r root) (database.Database, error) {
	r.head.Role = database.Primary
	db := database.Database{Ref: r.Ref, Engine: r.head.Engine, Members: []database.Member{r.head}}
	if r.Kind == database.KindGlobal {
		var err error
		if db, err = c.globalMembers(ctx, r); err != nil {
			return database.Database{}, err
		}
	}
	for done := 0; done < len(db.Members); {
		sources := db.Members[done:]
		done = len(db.Members)
		if err := c.addReplicas(ctx, &db, sources); err != nil {
			return database.Database{}, err
		}
	}
	return db, nil
}

func (c *Client) globalMembers(ctx context.Context, r root) (database.Database, error) {
	g := r.global
	db := database.Database{
		Ref: r.Ref, Engine: aws.ToString(g.Engine), Status: aws.ToString(g.Status), Tags: tagMap(g.TagList),
		Members: make([]database.Member, len(g.GlobalClusterMembers)),
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, entry := range g.GlobalClusterMembers {
		group.Go(func() error {
			ref, ok := database.ParseARN(aws.ToString(entry.DBClusterArn))
			if !ok {
				return errors.New("RDS lists a member of the global database without a cluster's ARN")
			}
			m, err := c.member(ctx, ref)
			m.Role, m.Replication = database.Secondary, string(entry.SynchronizationStatus)
			if aws.ToBool(entry.IsWriter) {
				m.Role, m.Replication = database.Primary, ""
			}
			db.Members[i] = m
			return err
		})
	}
	if err := group.Wait(); err != nil || len(db.Members) == 0 {
		return db, err
	}
	slices.SortFunc(db.Members, func(a, b database.Member) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.ARN, b.ARN)) })
	primary := db.Primary()
	for i := 1; i < len(db.Members); i++ {
		db.Members[i].Source = primary.ARN
	}
	db.Region, db.Engine = primary.Region, cmp.Or(db.Engine, primary.Engine)
	db.Switching = g.FailoverState != nil && g.FailoverState.Status != "" || strings.HasSuffix(db.Status, "-over") || primary.Role != database.Primary
	return db, nil
}

func (c *Client) addReplicas(ctx context.Context, db *database.Database, sources []database.Member) error {
	var replicas []database.Member
	for _, source := range sources {
		for _, ref := range source.Traits.Replicas {
			known := slices.ContainsFunc(db.Members, func(m database.Member) bool { return m.Kind == ref.Kind && m.ID == ref.ID && m.Region == ref.Region })
			green, ours, err := c.greenOf(ctx, *db, source.Ref, ref)
			switch {
			case err != nil:
				return err
			case known:
			case ours:
				db.Greens = append(db.Greens, ref.ID)
			case green, !sameAccount(source.Ref, ref):
				db.Outsiders = append(db.Outsiders, cmp.Or(ref.ARN, ref.ID))
			default:
				replicas = append(replicas, database.Member{Node: database.Node{Ref: ref}, Source: source.ARN})
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, listed := range replicas {
		group.Go(func() error {
			m, err := c.member(ctx, listed.Ref)
			if err != nil && Classify(err) != NotFound { // a source lists a deleted replica for a while
				return err
			}
			m.Role, m.Source = database.Replica, listed.Source
			replicas[i] = m
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, m := range replicas {
		if m.Engine == db.Engine {
			db.Members = append(db.Members, m)
		} else if m.ARN != "" {
			db.Outsiders = append(db.Outsiders, m.ARN)
		}
	}
	return nil
}
