formatVersion: 1
description: An instance and its replica go back to RDS's own snapshot.
instances: [{id: app, engine: mysql, version: "8.0.40", parameterGroup: own, optionGroup: audit, replicas: [{id: read, optionGroup: audit}]}]
request: {database: app, targetVersion: latest-minor}
expect: {outcome: upgraded}
