formatVersion: 1
description: An Aurora MySQL major, whose replica cluster goes first with its own groups.
clusters:
  - id: app
    engine: aurora-mysql
    version: 5.7.mysql_aurora.2.12.4
    parameterGroup: own
    instanceParameterGroup: own
    replicas: [{id: app-eu, region: eu-west-1, parameterGroup: own, instanceParameterGroup: own}]
clusterParameterGroups: [{name: own, parameters: {binlog_format: ROW}}]
parameterGroups: [{name: own, parameters: {max_connections: "500"}}]
faults:
  calls: [{kind: lost-reply, action: CreateDBClusterParameterGroup, count: 1}]
request: {database: app, targetVersion: "3", allowMajor: true}
expect: {outcome: upgraded}
