package simulator

import (
	"cmp"
	"strings"
)

const statusRenaming = "renaming"

// readNewName returns the identifier that a modify call gives the database, if any.
func (r *RDS) readNewName(req *request, db *database) (string, error) {
	parameter := pick(db.kind == KindCluster, "NewDBClusterIdentifier", "NewDBInstanceIdentifier")
	name := strings.ToLower(req.Get(parameter))
	if name == "" || name == db.id {
		return "", nil
	}
	return name, cmp.Or(checkIdentifier(parameter, name, maxNameLength), r.checkNameIsFree(db.kind, db.region, name))
}

func (r *RDS) checkNameIsFree(kind Kind, region, name string) error {
	if first(r.inRegion(kind, region), func(db *database) bool { return db.is(name) || strings.EqualFold(db.newName, name) }) == nil {
		return nil
	}
	return pick(kind == KindCluster,
		refuse("DBClusterAlreadyExistsFault", "DB Cluster already exists"), refuse("DBInstanceAlreadyExists", "DB instance already exists"))
}

// rename moves the name, and with it the endpoint and the ARN, and then reboots an instance.
// Replicas, tags and snapshots stay with the database.
func (r *RDS) rename(db *database, name string) {
	if r.checkNameIsFree(db.kind, db.region, name) != nil { // it was taken while the change waited for its window
		return
	}
	db.newName = name
	r.hold(db, statusRenaming, r.modifyTime())
	r.after(r.modifyTime(), func() {
		db.id, db.newName = name, ""
		for _, s := range where(r.snapshots, func(s *snapshot) bool { return s.of == db }) {
			s.Source = name
		}
		if db.kind == KindInstance && db.attempt == nil {
			r.reboot(db)
		}
	})
}
