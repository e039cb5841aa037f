formatVersion: 1
name: blue-green
description: A major upgrade that would take 50 minutes in place, done on a green copy and switched over.
date: "2026-05-12T09:00:00Z"
clusterParameterGroups:
  - {name: checkout, parameters: {rds.logical_replication: "1"}}
clusters:
  - id: checkout
    engine: aurora-postgresql
    version: "15.12"
    parameterGroup: checkout
    instances: [{}, {}]
    upgradeTakes: 50m
timing: {catchUp: 12m}
request: {database: checkout, targetVersion: "16", allowMajor: true, strategy: blue-green}
expect: {outcome: upgraded}
