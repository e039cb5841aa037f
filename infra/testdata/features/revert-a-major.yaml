formatVersion: 1
description: A cluster goes back to RDS's own snapshot.
clusters: [{id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: own, instanceParameterGroup: oltp, instances: [{}, {}]}]
request: {database: app, targetVersion: "16", allowMajor: true}
expect: {outcome: upgraded}
