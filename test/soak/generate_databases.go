package soak

import (
	"fmt"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

var regions = []string{"us-east-1", "us-west-2", "eu-west-1"}

func (d *draft) topology() {
	oneOf(d, d.globalDatabase, d.globalDatabase, d.auroraCluster, d.auroraCluster, d.instance, d.instance, d.instance, d.multiAZCluster)()
	d.trait("engine: " + d.engine.name)
}

// use chooses the engine, and the version that the database starts on.
func (d *draft) use(engines ...engine) (name, version string) {
	d.engine, d.from = oneOf(d, engines...), oneOf(d, 0, 1, 1, 1)
	d.Scenario.Catalogue = d.engine.catalogue()
	return d.engine.name, d.engine.ladder[d.from]
}

func (d *draft) cluster(id, region string) simulator.Cluster {
	c := simulator.Cluster{ID: id, Region: region}
	for n := range oneOf(d, 1, 1, 2) {
		c.Instances = append(c.Instances, simulator.Instance{ID: fmt.Sprintf("%s-%d", id, n+1)})
	}
	return c
}

func (d *draft) globalDatabase() {
	d.trait("topology: global database")
	g := simulator.GlobalCluster{ID: databaseID}
	g.Engine, g.Version = d.use(auroraPostgres, auroraPostgres, auroraMySQL)
	for _, region := range regions[:oneOf(d, 2, 2, 3)] {
		g.Members = append(g.Members, d.cluster(databaseID+"-"+region[:5], region))
	}
	if d.sometimes(6, "topology: headless secondary") {
		g.Members[1].Instances, g.Members[1].Headless = nil, true
	}
	for i := range g.Members {
		d.clusters = append(d.clusters, &g.Members[i])
	}
	d.Scenario.GlobalClusters = []simulator.GlobalCluster{g}
}

func (d *draft) auroraCluster() {
	d.trait("topology: Aurora cluster")
	d.Scenario.Clusters = []simulator.Cluster{d.cluster(databaseID, regions[0])}
	c := &d.Scenario.Clusters[0]
	c.Engine, c.Version = d.use(auroraPostgres, auroraMySQL)
	d.clusters = append(d.clusters, c)
	if d.sometimes(15, "topology: Serverless v2") {
		c.ServerlessV2 = &simulator.Capacity{Min: 2, Max: 16}
	}
	if c.Engine == auroraMySQL.name && d.sometimes(40, "topology: replica cluster") {
		c.Replicas = []simulator.Cluster{d.cluster("copy", regions[1])}
		d.clusters = append(d.clusters, &c.Replicas[0])
	}
}

func (d *draft) multiAZCluster() {
	d.trait("topology: Multi-AZ DB cluster")
	d.Scenario.Clusters = []simulator.Cluster{{ID: databaseID}}
	c := &d.Scenario.Clusters[0]
	c.Engine, c.Version = d.use(postgres, mysql)
	d.clusters = append(d.clusters, c)
}

func (d *draft) instance() {
	d.trait("topology: instance")
	d.Scenario.Instances = []simulator.Instance{{ID: databaseID, MultiAZ: d.chance(30)}}
	db := &d.Scenario.Instances[0]
	db.Engine, db.Version = d.use(postgres, postgres, postgres, mysql, mysql, mariadb, oracle, sqlServer)
	if d.sometimes(50, "topology: read replica") {
		db.Replicas = append(db.Replicas, simulator.Instance{ID: "near"})
	}
	if d.sometimes(20, "topology: replica in another region") {
		db.Replicas = append(db.Replicas, simulator.Instance{ID: "far", Region: regions[1]})
	}
	d.instances = append(d.instances, db)
	for i := range db.Replicas {
		d.instances = append(d.instances, &db.Replicas[i])
	}
	if len(db.Replicas) > 0 && (db.Engine == mysql.name || db.Engine == postgres.name) && d.sometimes(20, "topology: replica of a replica") {
		db.Replicas[0].Replicas = []simulator.Instance{{ID: "leaf"}}
		d.instances = append(d.instances, &db.Replicas[0].Replicas[0])
	}
}

// settings gives some databases groups of their own, which a major has to carry.
func (d *draft) settings() {
	if d.engine.parameter == "" || !d.sometimes(50, "settings: custom groups") {
		return
	}
	values := map[string]string{d.engine.parameter: "4096"}
	if d.engine.retired != "" && d.sometimes(20, "settings: a parameter that a major drops") {
		values[d.engine.retired] = "1"
		d.Request.DropParameters = []string{d.engine.retired}
	}
	s := &d.Scenario
	if len(d.clusters) > 0 {
		s.ClusterParameterGroups = []simulator.Group{{Name: "own-cluster", Parameters: values}}
	}
	for _, c := range d.clusters {
		c.ParameterGroup = "own-cluster"
	}
	if len(d.instances) > 0 || strings.HasPrefix(d.engine.name, "aurora") && d.chance(60) {
		s.ParameterGroups = []simulator.Group{{Name: "own", Parameters: map[string]string{d.engine.parameter: "8192"}}}
		if len(d.instances) > 0 {
			s.ParameterGroups[0].Parameters = values
		}
		d.attachInstanceGroups()
	}
	if len(d.instances) > 0 && d.engine.name != postgres.name && d.sometimes(40, "settings: option group") {
		d.instances[0].OptionGroup = "own-options"
		s.OptionGroups = []simulator.Group{{Name: "own-options", Options: []simulator.Option{
			{Name: "MARIADB_AUDIT_PLUGIN", Settings: map[string]string{"SERVER_AUDIT_FILE_ROTATIONS": "20"}},
		}}}
	}
}

func (d *draft) attachInstanceGroups() {
	for _, i := range d.instances {
		i.ParameterGroup = "own"
	}
	for _, c := range d.clusters {
		c.InstanceParameterGroup = "own"
	}
	if len(d.clusters) > 0 && len(d.clusters[0].Instances) > 1 && d.sometimes(50, "settings: a reader with its own group") {
		d.clusters[0].Instances[1].ParameterGroup = "own-reader"
		d.Scenario.ParameterGroups = append(d.Scenario.ParameterGroups,
			simulator.Group{Name: "own-reader", Parameters: map[string]string{d.engine.parameter: "16384"}})
	}
}

// past decides what the first execution finds: old snapshots and logs, and work under way or queued.
func (d *draft) past() {
	var found simulator.Cluster
	direct := d.Want == api.Upgraded && !d.major() && len(d.members()) == 1
	switch {
	case d.sometimes(8, "past: busy at the start"):
		found.Status, found.BusyFor = oneOf(d, "backing-up", "modifying", "a-new-status"), d.seconds(20, 300, 5400)
	case d.sometimes(4, "past: someone's queued change"):
		found.Pending.BackupRetention = new(14)
	case direct && d.sometimes(10, "past: the target is queued"):
		found.Pending.Version = d.engine.ladder[d.to]
	case direct && d.sometimes(10, "past: the upgrade is under way"):
		found.Upgrading = &simulator.Upgrading{To: d.engine.ladder[d.to], StartsIn: d.seconds(0, 30, 200)}
	}
	if d.sometimes(15, "past: an earlier attempt's log and event") {
		ago := d.seconds(30, 180, 7200)
		found.Logs = []simulator.LogFile{{Name: precheckLog.Name, Text: precheckLog.Text, Ago: ago}}
		found.Events = []simulator.Event{{Message: "Database instance is in a state that cannot be upgraded: " + failureReason, Ago: ago}}
	}
	if d.sometimes(15, "past: the owner's snapshot") {
		found.Snapshots = []simulator.Snapshot{{ID: "own-snapshot", Ago: d.seconds(600)}}
	}
	if d.sometimes(8, "past: mandatory maintenance") {
		found.Maintenance = []simulator.Maintenance{{Action: "system-update", ForcedIn: d.seconds(90 * 86400)}}
	}
	if len(d.clusters) > 0 {
		c := d.clusters[0]
		c.Status, c.BusyFor, c.Pending, c.Upgrading = found.Status, found.BusyFor, found.Pending, found.Upgrading
		c.Logs, c.Events, c.Snapshots, c.Maintenance = found.Logs, found.Events, found.Snapshots, found.Maintenance
		return
	}
	i := d.instances[0]
	i.Status, i.BusyFor, i.Pending, i.Upgrading = found.Status, found.BusyFor, found.Pending, found.Upgrading
	i.Logs, i.Events, i.Snapshots, i.Maintenance = found.Logs, found.Events, found.Snapshots, found.Maintenance
}
