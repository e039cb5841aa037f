package simulator

import (
	"fmt"
	"strings"
)

// builtInFault is the failure, if any, that the database's own state earns it
// after RDS has accepted the call.
func (r *RDS) builtInFault(db *database, to *engineVersion) *UpgradeFault {
	neverStarts := func(message string) *UpgradeFault {
		return &UpgradeFault{Outcome: NeverStarted, Events: []Event{{Message: message, Category: "notification"}}}
	}
	if behind := db.replicasBehind(to.name()); isAurora(db.engine) && behind != nil {
		return neverStarts(unpatchedReplica(db, behind[0]))
	}
	if reader := first(db.members, (*database).stuck); reader != nil {
		return neverStarts(fmt.Sprintf(
			"Unable to upgrade DB cluster %s because the instance %s has a status of %s. Resolve the issue or delete the instance and try again.",
			db.id, reader.id, reader.status))
	}
	if db.options == nil || r.switches.RemovedOptionsDropped {
		return nil
	}
	// Sending a clean group does not help: the option must go beforehand.
	for _, option := range db.options.options {
		if r.optionDefinition(db.engine, to.Major, option.Name) == nil {
			return &UpgradeFault{
				Outcome: RolledBack, Hidden: true,
				Reason: fmt.Sprintf("PreUpgrade checks failed: RDS detected incompatibilities when upgrading to %s %s.",
					pick(db.engine == mysql, "MySQL", db.engine), to.name()),
				Logs: []LogFile{{Name: "PrePatchCompatibility.log", Text: fmt.Sprintf(optionPrecheck, strings.ToLower(option.Name))}},
			}
		}
	}
	return nil
}

const optionPrecheck = `1) Usage of old temporal type
	No issues found.

2) %[1]s plugin needs to be uninstalled before upgrade
	The %[1]s plugin is installed, and the target version does not have it.

Errors: 1
Warnings: 0
Database Objects Affected: 1
`

// stuck reports a status that will not pass by itself.
func (db *database) stuck() bool {
	for _, part := range []string{statusStopped, "failed", "inaccessible-", "incompatible-", "insufficient-", "restore-error", "storage-full"} {
		if strings.Contains(db.status, part) {
			return true
		}
	}
	return false
}
