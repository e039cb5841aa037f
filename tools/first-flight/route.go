package main

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/version"
)

const engine = "aurora-postgresql"

// smallClasses are Aurora's cheapest provisioned classes.
var smallClasses = []string{"db.t4g.medium", "db.t3.medium"}

// A route is a major upgrade, since one shows more of RDS than a minor.
type route struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Class string `json:"class"`
	// Family is the parameter group family of From.
	Family string `json:"family"`
}

// chooseRoute starts from the newest version that has one: an old version costs more, for its extended support.
func (f *flight) chooseRoute(ctx context.Context) (route, error) {
	versions, err := f.versions(ctx, &rds.DescribeDBEngineVersionsInput{Engine: new(engine)})
	if err != nil {
		return route{}, err
	}
	slices.SortFunc(versions, func(a, b types.DBEngineVersion) int {
		return version.Compare(aws.ToString(b.EngineVersion), aws.ToString(a.EngineVersion))
	})
	for _, class := range smallClasses {
		offered, err := f.versionsOn(ctx, class)
		if err != nil {
			return route{}, err
		}
		for _, v := range versions {
			for _, target := range v.ValidUpgradeTarget {
				r := route{aws.ToString(v.EngineVersion), aws.ToString(target.EngineVersion), class, aws.ToString(v.DBParameterGroupFamily)}
				if aws.ToBool(target.IsMajorVersionUpgrade) && offered[r.From] && offered[r.To] {
					return r, nil
				}
			}
		}
	}
	return route{}, errors.New("this region offers no major upgrade of Aurora PostgreSQL on a small instance: deploy in another")
}

func (f *flight) versions(ctx context.Context, input *rds.DescribeDBEngineVersionsInput) ([]types.DBEngineVersion, error) {
	var versions []types.DBEngineVersion
	for pages := rds.NewDescribeDBEngineVersionsPaginator(f.rds, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		versions = append(versions, page.DBEngineVersions...)
	}
	return versions, nil
}

func (f *flight) versionsOn(ctx context.Context, class string) (map[string]bool, error) {
	offered := map[string]bool{}
	input := &rds.DescribeOrderableDBInstanceOptionsInput{Engine: new(engine), DBInstanceClass: &class}
	for pages := rds.NewDescribeOrderableDBInstanceOptionsPaginator(f.rds, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, option := range page.OrderableDBInstanceOptions {
			offered[aws.ToString(option.EngineVersion)] = true
		}
	}
	return offered, nil
}
