package plan

import (
	"slices"
	"strconv"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// WALCap is the parameter above which PostgreSQL gives up a replication slot, rather than keep its WAL.
const WALCap = "max_slot_wal_keep_size"

// WALCapMB is the most WAL that production may keep for old blue: a tenth of its storage, or 50 GiB where that grows by itself.
func WALCapMB(db database.Database) int {
	if gib := db.Primary().Traits.StorageGiB; gib > 0 && !version.IsAurora(db.Engine) {
		return gib * 1024 / 10
	}
	return 50 * 1024
}

// WithWALCap adds the cap to a carried group of an upgrade with a way back, unless its owner has set one.
func WithWALCap(settings Settings, request api.Request, db database.Database, kind database.GroupKind, rules FamilyRules) Settings {
	i := slices.IndexFunc(settings, func(s Setting) bool { return s.Name == WALCap })
	serverWide := kind == database.ClusterParameters || kind == database.InstanceParameters && !version.IsAurora(db.Engine)
	if request.WayBack == nil || !serverWide || !rules[WALCap].Modifiable || i >= 0 {
		return settings
	}
	return append(settings, Setting{Name: WALCap, Value: strconv.Itoa(WALCapMB(db))})
}
