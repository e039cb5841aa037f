formatVersion: 1
description: A clone with RDS's own snapshot of it, which the sweep removes later.
globalClusters: [{id: app, engine: aurora-postgresql, version: "15.10", members: [{region: us-east-1}]}]
request: {database: app, targetVersion: "16", allowMajor: true, rehearse: only, keepCopyFor: 1h}
expect: {outcome: planned}
