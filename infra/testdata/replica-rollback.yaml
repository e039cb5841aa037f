formatVersion: 1
description: A replica's rollback, with a log, which stops its source.
instances: [{id: app, engine: mysql, version: "8.0.40", replicas: [{id: app-replica}]}]
faults:
  upgrades: [{logs: [{name: PrePatchCompatibility.log, text: "Errors: 1"}]}]
alarms: [{name: errors}]
request: {database: app, targetVersion: "8.4", allowMajor: true, alarms: [errors]}
expect: {outcome: failed}
