formatVersion: 1
description: A cluster whose old blue follows it, and then takes its name back.
clusters: [{id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: own, instances: [{}, {}]}]
clusterParameterGroups: [{name: own, parameters: {rds.logical_replication: "1"}}]
request:
  {database: app, targetVersion: "16", allowMajor: true, strategy: blue-green, wayBack: 24h, sql: {secretArn: "arn:aws:secretsmanager:us-east-1:123456789012:secret:app-AbCdEf"}}
expect: {outcome: upgraded}
