package store

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
)

const kindWayBack = "way-back"

// wayBackKey goes by what a request says, since in the middle of a revert no database has the name.
func wayBackKey(ref database.Ref, roleARN string) Key {
	role, _ := arn.Parse(roleARN) // without one, it is the store's own account
	return Key{kindWayBack, strings.TrimSpace(strings.Join([]string{ref.Region, string(ref.Kind), ref.ID, role.AccountID}, " "))}
}

// WayBack returns the record of a database's last upgrade, or nil.
func (s *Store) WayBack(ctx context.Context, ref database.Ref, roleARN string) (*run.WayBack, error) {
	record, _, err := get[*run.WayBack](ctx, s, wayBackKey(ref, roleARN))
	return record, err
}

// WayBacks returns the records that want wants.
func (s *Store) WayBacks(ctx context.Context, want func(*run.WayBack) bool) (records []*run.WayBack, err error) {
	err = each(ctx, s, kindWayBack, func(record *run.WayBack) bool {
		if want(record) {
			records = append(records, record)
		}
		return true
	})
	return records, err
}

// SaveWayBack writes a record over the revision of it that was read. If that is gone, it returns ErrConflict.
func (s *Store) SaveWayBack(ctx context.Context, record *run.WayBack) error {
	key := wayBackKey(record.Before.Ref, record.RoleARN)
	stored, revision, err := get[*run.WayBack](ctx, s, key)
	if err != nil {
		return err
	} else if stored != nil && stored.Revision != record.Revision {
		return ErrConflict
	}
	record.Revision++
	return put(ctx, s, key, record, &revision)
}
