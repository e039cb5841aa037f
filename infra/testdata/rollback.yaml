formatVersion: 1
description: An instance's rollback, with a log, after which its snapshot is marked as spent.
instances: [{id: app, engine: postgres, version: "15.10", parameterGroup: own}]
parameterGroups: [{name: own, parameters: {work_mem: "4096"}}]
faults:
  upgrades: [{hidden: true, logs: [{name: "error/pg_upgrade_precheck.log.{timestamp}", text: "The instance could not be upgraded."}]}]
request: {database: app, targetVersion: "16", allowMajor: true}
expect: {outcome: failed}
