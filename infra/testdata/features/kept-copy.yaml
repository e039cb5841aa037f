formatVersion: 1
description: A restore to a point in time, which the sweep removes later.
instances: [{id: app, engine: mysql, version: "8.0.40", parameterGroup: own, optionGroup: audit, replicas: [{id: app-green-abcdef}]}]
request: {database: app, targetVersion: latest-minor, rehearse: only, keepCopyFor: 1h}
expect: {outcome: planned}
