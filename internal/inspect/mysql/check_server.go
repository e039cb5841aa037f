package mysql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
)

// checkPrivileges says what the user cannot see, as information_schema leaves it out in silence.
func (in *inspection) checkPrivileges(ctx context.Context) error {
	grants, err := in.query(ctx, "SHOW GRANTS")
	if err != nil {
		return err
	}
	var held []string
	for _, grant := range grants {
		if list, _, global := strings.Cut(grant[0], " ON *.* TO "); global {
			held = append(held, strings.Split(strings.TrimPrefix(list, "GRANT "), ", ")...)
		}
	}
	for _, need := range []struct{ privilege, subject string }{
		{"SELECT", "tables"}, {"SHOW VIEW", "views"}, {"TRIGGER", "triggers"}, {"EVENT", "events"},
	} {
		if !slices.Contains(held, need.privilege) && !slices.Contains(held, "ALL PRIVILEGES") {
			in.Skip("", need.subject, errors.New("without "+need.privilege+" ON *.*, some may be hidden"))
		}
	}
	return nil
}

func (in *inspection) checkXA(ctx context.Context) error {
	if !in.Crosses(mysql80) {
		return nil
	}
	transactions, err := in.query(ctx, "XA RECOVER")
	for _, t := range transactions {
		in.Add(api.Blocker, "prepared-xa-transaction", diagnose.Object{Evidence: "XA RECOVER lists " + t[3]})
	}
	return err
}
