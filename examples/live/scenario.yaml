# stepup demo examples/live/scenario.yaml --engines .tools/engines
formatVersion: 1
description: A blue/green upgrade of a real PostgreSQL server, from 13 to 17, with a way back.
parameterGroups:
  - {name: shop, parameters: {rds.logical_replication: "1"}}
instances:
  - id: shop
    engine: postgres
    version: "13.22"
    parameterGroup: shop
    live: {setup: shop.sql}
request:
  database: shop
  targetVersion: "17"
  allowMajor: true
  strategy: blue-green
  wayBack: 24h
  sql: {secretArn: "arn:aws:secretsmanager:us-east-1:123456789012:secret:shop"}
expect: {outcome: upgraded}
