formatVersion: 1
description: A protected green that fails to upgrade, and is removed.
instances: [{id: app, engine: mysql, version: "8.0.40", deletionProtection: true}]
faults:
  upgrades: [{logs: [{name: PrePatchCompatibility.log, text: "Errors: 1"}]}]
request: {database: app, targetVersion: "8.4", allowMajor: true, strategy: blue-green}
expect: {outcome: failed}
