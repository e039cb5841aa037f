package simulator

import (
	"cmp"
	"slices"

	"github.com/stepup-rds/stepup/internal/simulator/live"
)

const loopback = "127.0.0.1"

// An endpointName is what a port belongs to, as a DNS name does on RDS.
type endpointName struct {
	kind       Kind
	region, id string
}

type endpoint struct {
	*live.Endpoint
	engine string
}

// server returns the machine that answers for a database. A cluster's answers for its instances.
func (db *database) server() *machine { return cmp.Or(db.cluster, db).machine }

// address returns where a database is reached. It follows the name, so a renaming moves it.
func (r *RDS) address(db *database) (host string, port int) {
	if db.server() == nil {
		return db.id + "." + db.region + ".rds.invalid", pick(isPostgres(db.engine), 5432, 3306)
	}
	return loopback, r.endpointOf(db).Port
}

func (r *RDS) endpointOf(db *database) *endpoint {
	name := endpointName{db.kind, db.region, db.id}
	if r.host.endpoints[name] == nil {
		port, _ := live.NewEndpoint() // without a free port it is 0, and no client can connect
		port.NoSubscribers = r.switches.DatabasesIsolated && isPostgres(db.engine)
		r.host.endpoints[name] = &endpoint{port, db.engine}
	}
	return r.host.endpoints[name]
}

// route points each endpoint at the server that has its name now.
func (r *RDS) route() {
	targets := map[*endpoint]string{}
	for _, db := range r.databases {
		if db.server() != nil && r.host.ctx.Err() == nil {
			targets[r.endpointOf(db)] = pick(db.takesConnections(), db.server().address, "")
		}
	}
	for _, e := range r.host.endpoints {
		_ = e.LeadTo(targets[e]) // a port that is in use is tried again next time
	}
}

func (db *database) takesConnections() bool {
	switch {
	case db.server().outages > 0, slices.Contains([]string{statusCreating, statusDeleting, statusStopped, statusRebooting}, db.status):
		return false
	case db.kind == KindCluster:
		return len(db.members) > 0 && db.members[0].takesConnections()
	}
	return true
}
