package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

func (in *inspection) readPlatform(ctx context.Context) error {
	rows, err := query[platform](ctx, in.session, "platform")
	if err == nil {
		in.platform = rows[0]
	}
	return err
}

func (in *inspection) checkDatabases(context.Context) error {
	for _, d := range in.databases {
		found := diagnose.Object{Path: []string{d.Name}}
		switch {
		case d.Name == "template0":
			if d.AllowsConnections {
				in.Add(api.Blocker, "template0-allows-connections", found)
			}
		case d.Invalid:
			in.Add(api.Blocker, "invalid-database", found)
		case !d.AllowsConnections:
			in.Add(api.Blocker, "database-disallows-connections", found)
		}
		if strings.ContainsAny(d.Name, "\r\n") {
			in.Add(api.Blocker, "unsupported-database-name", found)
		}
	}
	for _, name := range []string{"template0", "template1"} {
		if !slices.ContainsFunc(in.databases, func(d database) bool { return d.Name == name && d.Template }) {
			in.Add(api.Blocker, "template-database-missing", diagnose.Object{Path: []string{name}})
		}
	}
	return nil
}

// rdsRule marks what pg_upgrade by itself would let pass.
const rdsRule = "This is a rule of RDS's own."

func (in *inspection) checkPreparedTransactions(ctx context.Context) error {
	return in.report(ctx, api.Blocker, "prepared-transactions", "prepared_transactions")
}

func (in *inspection) checkRoleNames(ctx context.Context) error {
	if !in.Crosses(906) {
		return nil
	}
	roles, err := query[struct{ Name string }](ctx, in.session, "prefixed_roles")
	for _, role := range roles {
		in.Add(api.Blocker, "pg-prefixed-roles", diagnose.Object{Path: []string{role.Name}})
	}
	return err
}

// checkParameters blocks on what roles and databases set, as the upgrade restores that. The
// server's own settings matter only if someone copies them, and on RDS the plan sees to those.
func (in *inspection) checkParameters(ctx context.Context) error {
	type setting struct{ Name, Owner, Reset string }
	settings, err := query[setting](ctx, in.session, "removed_parameters", in.removed(catalog.Setting))
	for _, s := range settings {
		if s.Owner != "" {
			in.Add(api.Blocker, "bad-parameter",
				diagnose.Object{Path: []string{s.Name}},
				diagnose.Object{Path: []string{s.Owner}, Detail: s.Reset, SQL: s.Reset})
		} else if !in.platform.RDS {
			in.Add(api.Warning, "bad-parameter",
				diagnose.Object{Path: []string{s.Name}, Evidence: "The server sets " + s.Name + ", and the new one will not start with it."})
		}
	}
	return err
}
