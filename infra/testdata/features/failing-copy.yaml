formatVersion: 1
description: An instance without backups, which is copied through a snapshot, and whose copy rolls back.
instances: [{id: app, engine: mysql, version: "8.0.40", parameterGroup: own, optionGroup: audit, backupRetention: 0}]
faults:
  upgrades: [{logs: [{name: PrePatchCompatibility.log, text: "Errors: 1"}]}]
request: {database: app, targetVersion: "8.4", allowMajor: true, rehearse: first}
expect: {outcome: refused}
