package simulator

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/simulator/live"
)

// parametersOf returns what a database's server starts with.
func (r *RDS) parametersOf(db *database) live.Parameters {
	return r.parametersIn(db.group, db.writerGroup())
}

// writerGroup is the instance group of a cluster's writer, or nil.
func (db *database) writerGroup() *group {
	if len(db.members) == 0 {
		return nil
	}
	return db.members[0].group
}

// parametersIn lays an instance group's values over those of the database's own group and its family's defaults.
func (r *RDS) parametersIn(own, instances *group) live.Parameters {
	values := live.Parameters{}
	for _, p := range r.parameterDefinitions(own.kind, own.family, own.engine, own.major) {
		if p.Default != "" && !p.Unmodifiable {
			values[p.Name] = p.Default
		}
	}
	maps.Copy(values, own.parameters)
	if instances != nil {
		maps.Copy(values, instances.parameters)
	}
	return values
}

// restart starts a database's server anew with its groups' values. Old blue takes writes again if
// its group now says so, unless it is Aurora.
func (r *RDS) restart(db *database) *job {
	m := db.machine
	if m == nil {
		return nil
	}
	parameters := r.parametersOf(db)
	readOnly := parameters[pick(isPostgres(db.engine), "default_transaction_read_only", "read_only")]
	restarted := r.work(m, func(ctx context.Context) error { return m.Restart(ctx, parameters) })
	if !isAurora(db.engine) && slices.Contains([]string{"0", "off", "false"}, strings.ToLower(readOnly)) {
		if opened := r.openOldBlue(m); opened != nil {
			return opened
		}
	}
	return restarted
}

func (r *RDS) openOldBlue(m *machine) *job {
	if m == nil || !m.oldBlue {
		return nil
	}
	m.oldBlue = false
	return r.work(m, func(ctx context.Context) error { return m.SetReadOnly(ctx, false) })
}

// changeParameter puts a dynamic parameter into effect on the servers that use a group.
func (r *RDS) changeParameter(g *group, name string) {
	for _, db := range where(r.databases, func(db *database) bool { return db.machine != nil && (db.group == g || db.writerGroup() == g) }) {
		value := r.parametersOf(db)[name]
		changed := r.work(db.machine, func(ctx context.Context) error { return db.machine.Change(ctx, name, value) })
		r.await(changed, func() {
			if err := changed.failure(); err != nil {
				r.emit(db, "configuration change", "The parameter "+name+" could not be applied: "+err.Error())
			}
		})
	}
}
