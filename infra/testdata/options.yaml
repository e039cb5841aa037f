formatVersion: 1
description: A MySQL major that carries parameter and option groups, on the source and its replica.
instances:
  - id: app
    engine: mysql
    version: "8.0.40"
    parameterGroup: own
    optionGroup: audit
    replicas: [{id: app-green-abcdef, parameterGroup: own, optionGroup: audit}]
parameterGroups: [{name: own, parameters: {max_connections: "500"}}]
optionGroups: [{name: audit, options: [{name: MARIADB_AUDIT_PLUGIN}]}]
faults:
  calls: [{kind: lost-reply, action: CreateDBParameterGroup, count: 1}]
request: {database: app, targetVersion: "8.4", allowMajor: true}
expect: {outcome: upgraded}
