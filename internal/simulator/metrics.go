package simulator

import (
	"cmp"
	"time"

	"github.com/aws/smithy-go/encoding/cbor"
)

// walPerSecond turns green's lag into the bytes that blue's slot holds back.
const walPerSecond = 1 << 20

// getMetricStatistics gives the present value as the one datapoint. A metric
// that the database does not publish has none, which is no error.
func (r *RDS) getMetricStatistics(req *request) (any, error) {
	if err := req.require("Namespace", "MetricName", "StartTime", "EndTime", "Period"); err != nil {
		return nil, err
	}
	start, startErr := time.Parse(time.RFC3339, req.Get("StartTime"))
	end, endErr := time.Parse(time.RFC3339, req.Get("EndTime"))
	if startErr != nil || endErr != nil || !start.Before(end) {
		return nil, refuse(codeValue, "The parameter StartTime must be less than the parameter EndTime.")
	}
	kind := map[string]Kind{"DBInstanceIdentifier": KindInstance, "DBClusterIdentifier": KindCluster}[req.Get("Dimensions.member.1.Name")]
	db := first(r.inRegion(kind, req.region), func(db *database) bool { return db.id == req.Get("Dimensions.member.1.Value") })

	var points cbor.List
	if db != nil && req.Get("Namespace") == "AWS/RDS" && db.status != statusStopped && !start.After(r.now) {
		if value, unit := r.metric(db, req.Get("MetricName")); unit != "" {
			point := cbor.Map{"Timestamp": cborTime(start), "Unit": cbor.String(unit)}
			for _, statistic := range req.list("Statistics", "member") {
				point[statistic] = cbor.Float64(value)
			}
			points = append(points, point)
		}
	}
	return cbor.Map{"Label": cbor.String(req.Get("MetricName")), "Datapoints": points}, nil
}

// metric returns no unit for a metric that db does not publish.
func (r *RDS) metric(db *database, name string) (value float64, unit string) {
	if name == "FreeStorageSpace" && db.kind == KindInstance && !isAurora(db.engine) {
		return *cmp.Or(db.freeStorage, new(float64(db.storage)/2)) * (1 << 30), "Bytes"
	}
	whole := cmp.Or(db.cluster, db)
	d := r.deploymentOf(whole)
	if d == nil || r.switches.LagUnpublished || db.cluster != nil && !db.writer {
		return 0, ""
	}
	// -1 is what RDS publishes while nothing replicates.
	lag := -1.0
	if d.status != provisioning && d.status != invalidConfiguration {
		lag = max(d.caughtUp.Sub(r.now), 0).Seconds()
	}
	if lag == 0 && r.switches.SourceIdle && db.engine == postgres && !d.logical {
		// A datapoint is taken once a minute, and not when the log is switched.
		lag = (r.now.Sub(d.created).Truncate(time.Minute)%(5*time.Minute) + 45*time.Second).Seconds()
	}
	if lag >= 0 && d.logical {
		lag *= walPerSecond
	}
	if f := d.following; f != nil && lag >= 0 {
		lag = pick(f.lag < 0, -1, lag+f.lag)
	}
	switch {
	case name == "OldestReplicationSlotLag" && d.logical && whole == d.blue():
		return lag, "Bytes"
	case name == pick(db.engine == auroraMySQL, "AuroraBinlogReplicaLag", "ReplicaLag") && !d.logical && whole == d.green():
		return lag, "Seconds"
	}
	return 0, ""
}
