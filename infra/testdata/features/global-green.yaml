formatVersion: 1
description: A global green whose instances get their own groups back.
globalClusters:
  - id: app
    engine: aurora-postgresql
    version: "15.10"
    members: [{region: us-east-1, parameterGroup: own, instanceParameterGroup: own}, {region: eu-west-1, parameterGroup: other, instanceParameterGroup: other}]
clusterParameterGroups: [{name: own, parameters: {rds.logical_replication: "1"}}, {name: other, parameters: {rds.logical_replication: "1"}}]
request: {database: app, targetVersion: "16", allowMajor: true, strategy: blue-green}
expect: {outcome: upgraded}
