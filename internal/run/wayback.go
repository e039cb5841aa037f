package run

import (
	"encoding/json"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// A WayBack is the record of a database's last upgrade, which a revert goes by. The store keeps it
// under the database's name, since it must outlive the execution. It holds no password.
type WayBack struct {
	// Before is the database as it was before the upgrade. After a switchover, that is old blue.
	Before  database.Database `json:"before"`
	To      string            `json:"to"`
	RoleARN string            `json:"roleArn,omitempty"`
	SQL     *api.SQL          `json:"sql,omitempty"`
	// Local is set if the record is on the machine that ran the upgrade.
	Local bool `json:"local,omitempty"`
	// Since is the last moment of which the old version is known to have every write.
	Since    time.Time `json:"since,omitzero"`
	Snapshot string    `json:"snapshot,omitempty"`
	// SnapshotTaken is as late as a database without automated backups can go back to.
	SnapshotTaken time.Time `json:"snapshotTaken,omitzero"`
	// BackupDays is how far back a point-in-time restore reaches.
	BackupDays int `json:"backupDays,omitempty"`

	// Deployment and Green are set before a switchover. Green has the name that it had then.
	Deployment string           `json:"deployment,omitempty"`
	Green      *database.Member `json:"green,omitempty"`

	Replication Replication `json:"replication,omitzero"`
	// Databases are those inside the server, as they were before stepup made any read-only.
	Databases []sqltask.Database `json:"databases,omitempty"`
	Revert    Revert             `json:"revert,omitzero"`

	// Previous is the record of the upgrade before, which still holds if this one came to nothing.
	Previous *WayBack `json:"previous,omitempty"`
	// Revision counts the record's writes, so that two writers cannot both act on one reading.
	Revision int `json:"revision,omitempty"`
}

// From returns the old version.
func (b *WayBack) From() string { return b.Before.Primary().Version }

// SwitchedTo reports whether a member is the green that has become production.
func (b *WayBack) SwitchedTo(m database.Member) bool {
	return b.Green != nil && m.ResourceID == b.Green.ResourceID
}

// Replication is how old blue follows production.
type Replication struct {
	Status ReplicationStatus `json:"status"`
	// For is how long it is to last, and Until when that is over. While it is only published, Until is when that was done.
	For   time.Duration `json:"for"`
	Until time.Time     `json:"until,omitzero"`
	// Trouble says why it is stuck or lost.
	Trouble string `json:"trouble,omitempty"`
	// Binlog is where MySQL's green stood at the switchover.
	Binlog sqltask.Coordinates `json:"binlog,omitzero"`
	// OwnRetention is the binlog retention, in hours, that production gets back afterwards.
	OwnRetention int `json:"ownRetention,omitempty"`
	// Fenced is set once old blue has been made read-only by SQL, which only SQL undoes.
	Fenced bool `json:"fenced,omitempty"`
}

// A ReplicationStatus says where the replication stands. It is empty if there has been none.
type ReplicationStatus string

// The statuses.
const (
	// Published is green keeping its changes for old blue, which does not follow yet.
	Published ReplicationStatus = "published"
	Following ReplicationStatus = "following"
	Stuck     ReplicationStatus = "stuck"
	// Lost can never catch up, and has yet to be removed.
	Lost    ReplicationStatus = "lost"
	Removed ReplicationStatus = "removed"
)

// Exists reports whether production, or green, may hold something of the replication.
func (r Replication) Exists() bool { return r.Status != "" && r.Status != Removed }

// Usable reports whether old blue has every write, or could still get it.
func (r Replication) Usable() bool { return r.Status == Following || r.Status == Stuck }

// Revert is how far a revert has come. A later run carries on from it.
type Revert struct {
	Status RevertStatus `json:"status,omitempty"`
	// Aside takes production's names from the upgraded database, and Back gives them to the old one.
	Aside []Rename `json:"aside,omitempty"`
	Back  []Rename `json:"back,omitempty"`
	// Aborted names an execution that has been stopped, and whose last function must do no more.
	Aborted string `json:"aborted,omitempty"`
	// Released is set once old blue no longer follows production.
	Released bool `json:"released,omitempty"`
	// Restore is set after an upgrade in place.
	Restore Restore `json:"restore,omitzero"`
}

// A Restore is the database that a revert makes from a backup. Its clusters and instances are those of Back.
type Restore struct {
	Point plan.RestorePoint `json:"point,omitzero"`
	// Groups has the parameter group of each of Back, and Isolated those that stand in until the names move.
	Groups   []database.Group `json:"groups,omitempty"`
	Isolated plan.Substitutes `json:"isolated,omitempty"`
	// SnapshotsOnly is set once a point-in-time restore has failed.
	SnapshotsOnly bool `json:"snapshotsOnly,omitempty"`
}

// A RevertStatus says what a revert has done to production. It is empty while production is as it was.
type RevertStatus string

// The statuses.
const (
	// WritesStopped is undone by whoever finds it.
	WritesStopped RevertStatus = "writes-stopped"
	// Renaming can only be finished.
	Renaming RevertStatus = "renaming"
	Reverted RevertStatus = "reverted"
)

// A Comparison is how far a revert has compared the data while production is serving.
type Comparison struct {
	// Cursor also names the ranges of rows that were changing, and are left for when writes have stopped.
	Cursor   json.RawMessage `json:"cursor,omitempty"`
	Done     bool            `json:"done,omitempty"`
	Findings api.Findings    `json:"findings,omitempty"`
}

// A Rename moves one cluster or instance, which is known by its resource id whatever its name.
type Rename struct {
	From       database.Ref `json:"from"`
	To         string       `json:"to"`
	ResourceID string       `json:"resourceId"`
}

// Target returns what the cluster or instance is called afterwards.
func (r Rename) Target() database.Ref {
	return database.Ref{Kind: r.From.Kind, Region: r.From.Region, ID: r.To}
}
