package simulator

import (
	"cmp"
	"time"
)

// A quota limits the resources of one kind in a region. For a kind of database,
// code is set where the resources counted are its manual snapshots.
type quota struct {
	name  string
	kind  Kind
	limit int
	code  string
}

var quotas = []quota{
	{"DBInstances", KindInstance, 40, ""},
	{"DBClusters", KindCluster, 40, ""},
	{"ManualSnapshots", KindInstance, 100, "SnapshotQuotaExceeded"},
	{"ManualClusterSnapshots", KindCluster, 100, "SnapshotQuotaExceeded"},
	{"DBParameterGroups", KindParameterGroup, 50, "DBParameterGroupQuotaExceeded"},
	{"DBClusterParameterGroups", KindClusterParameterGroup, 50, "DBParameterGroupQuotaExceeded"},
	{"OptionGroups", KindOptionGroup, 20, "OptionGroupQuotaExceededFault"},
}

type quotaXML struct {
	AccountQuotaName string
	Used, Max        int
}

func (r *RDS) usage(q quota, region string) quotaXML {
	used := len(r.inRegion(q.kind, region))
	if q.code != "" {
		used = len(where(r.groupsIn(q.kind, region), (*group).custom)) +
			len(where(r.snapshotsIn(q.kind, region), func(s *snapshot) bool { return s.Type == manual }))
	}
	set := r.scenario.Quotas[q.name]
	if !fits(set.Region, region) {
		set = Quota{}
	}
	return quotaXML{q.name, used + set.Used, cmp.Or(set.Max, q.limit)}
}

// checkQuota refuses one more group of a kind, or snapshot of a kind of database.
func (r *RDS) checkQuota(region string, kind Kind) error {
	q := first(quotas, func(q quota) bool { return q.kind == kind && q.code != "" })
	if usage := r.usage(q, region); usage.Used >= usage.Max {
		return refuse(q.code, "The request would exceed the quota %s of %d.", q.name, usage.Max)
	}
	return nil
}

func (r *RDS) describeAccountAttributes(req *request) (any, error) {
	return struct {
		Quotas []quotaXML `xml:"AccountQuotas>AccountQuota"`
	}{mapped(quotas, func(q quota) quotaXML { return r.usage(q, req.region) })}, nil
}

type resourceMaintenanceXML struct {
	ResourceIdentifier string
	Actions            []maintenanceXML `xml:"PendingMaintenanceActionDetails>PendingMaintenanceAction"`
}

type maintenanceXML struct {
	Action                                         string
	Description, ForcedApplyDate, CurrentApplyDate string `xml:",omitempty"`
}

func (r *RDS) describePendingMaintenance(req *request) (any, error) {
	filter, err := req.filters("db-cluster-id", "db-instance-id")
	if err != nil {
		return nil, err
	}
	resource := req.Get("ResourceIdentifier")
	named := where(r.databases, func(db *database) bool { return db.region == req.region && fits(resource, db.arn()) })
	if resource != "" && named == nil {
		return nil, refuse("ResourceNotFoundFault", "The resource %s was not found.", resource)
	}
	found, marker, err := page(r, req, where(named, func(db *database) bool {
		return len(db.maintenance) > 0 && filter.selects(db)
	}), usualPageLimit)
	return struct {
		Marker    string                   `xml:",omitempty"`
		Resources []resourceMaintenanceXML `xml:"PendingMaintenanceActions>ResourcePendingMaintenanceActions"`
	}{marker, mapped(found, func(db *database) resourceMaintenanceXML {
		return resourceMaintenanceXML{db.arn(), mapped(db.maintenance, func(m Maintenance) maintenanceXML {
			forced := pick(m.mandatory(), timestamp(r.start.Add(time.Duration(m.ForcedIn))), "")
			return maintenanceXML{m.Action, m.Description, forced, forced}
		})}
	})}, err
}

type integrationXML struct{ IntegrationName, IntegrationArn, SourceArn, Status string }

func (r *RDS) describeIntegrations(req *request) (any, error) {
	filter, err := req.filters("integration-arn", "source-arn", "status")
	if err != nil {
		return nil, err
	}
	var rows []integrationXML
	for _, db := range where(r.databases, func(db *database) bool { return db.region == req.region }) {
		for _, name := range db.integrations {
			row := integrationXML{name, arn(db.region, "integration", name), db.arn(), "active"}
			if (req.wants("IntegrationIdentifier", name) || req.wants("IntegrationIdentifier", row.IntegrationArn)) &&
				filter.pass("integration-arn", row.IntegrationArn) && filter.pass("source-arn", row.SourceArn) && filter.pass("status", row.Status) {
				rows = append(rows, row)
			}
		}
	}
	if name := req.Get("IntegrationIdentifier"); name != "" && rows == nil {
		return nil, refuse("IntegrationNotFoundFault", "Integration %s not found.", name)
	}
	rows, marker, err := page(r, req, rows, usualPageLimit)
	return struct {
		Marker       string           `xml:",omitempty"`
		Integrations []integrationXML `xml:"Integrations>Integration"`
	}{marker, rows}, err
}
