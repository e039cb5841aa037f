formatVersion: 1
description: An instance without automated backups goes back to stepup's snapshot.
instances: [{id: app, engine: postgres, version: "15.10", backupRetention: 0}]
request: {database: app, targetVersion: latest-minor}
expect: {outcome: upgraded}
