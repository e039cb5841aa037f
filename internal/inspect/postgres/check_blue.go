package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
)

// CheckBlue looks in every database for what logical replication to green would break or leave
// behind. Outside Aurora, the green of a minor is a physical replica, and there is nothing to find.
func CheckBlue(ctx context.Context, server *pgx.ConnConfig, to string, aurora bool, leaveBehind []string) (api.Findings, error) {
	in, err := beginInspection(ctx, server, to)
	if err != nil {
		return nil, err
	}
	defer in.close()
	if err := in.readPlatform(ctx); err != nil || in.From == in.To && !aurora && !in.platform.Aurora {
		return nil, err
	}
	in.leaveBehind = leaveBehind
	return in.runEverywhere(ctx, server,
		[]check{{"replication slots", (*inspection).checkSlotsOfBlue}},
		[]check{
			{"primary keys", (*inspection).checkReplicaIdentities},
			{"unlogged tables and large objects", (*inspection).checkUnreplicated},
			{"subscriptions", (*inspection).checkSubscriptionsOfBlue},
		})
}

// A mendable is a culprit with the statement that mends it.
type mendable struct {
	Path          []string
	SQL, Evidence string
}

func (m mendable) in(database string) diagnose.Object {
	return diagnose.Object{Database: database, Path: m.Path, SQL: m.SQL, Evidence: m.Evidence}
}

// block records the mendable culprits that a query finds in the session's database.
func (in *inspection) block(ctx context.Context, code api.Code, name string, args ...any) error {
	culprits, err := query[mendable](ctx, in.session, name, args...)
	for _, c := range culprits {
		in.Add(api.Blocker, code, c.in(in.database))
	}
	return err
}

func (in *inspection) checkSlotsOfBlue(ctx context.Context) error {
	slots, err := query[struct{ Name, Database, Drop string }](ctx, in.session, "logical_slots")
	for _, s := range slots {
		if !strings.HasPrefix(s.Name, "rds") { // those are a deployment's own
			in.Add(api.Blocker, "logical-replication-slots", diagnose.Object{Database: s.Database, Path: []string{s.Name}, SQL: s.Drop,
				Evidence: "A slot that is in use fails a blue/green deployment, and no slot is carried over to green."})
		}
	}
	return err
}

func (in *inspection) checkReplicaIdentities(ctx context.Context) error {
	return in.block(ctx, "table-without-replica-identity", "without_replica_identity")
}

func (in *inspection) checkSubscriptionsOfBlue(ctx context.Context) error {
	return in.block(ctx, "blue-is-a-subscriber", "enabled_subscriptions")
}

func (in *inspection) checkUnreplicated(ctx context.Context) error {
	culprits, err := query[mendable](ctx, in.session, "unreplicated")
	for _, c := range culprits {
		name, severity := strings.Join(c.Path, "."), api.Blocker
		if slices.ContainsFunc(in.leaveBehind, func(consent string) bool { return consent == name || consent == in.database+"."+name }) {
			severity = api.Warning
		}
		in.Add(severity, "data-left-behind", c.in(in.database))
	}
	return err
}
