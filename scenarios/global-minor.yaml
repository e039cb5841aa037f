formatVersion: 1
name: global-minor
description: A minor upgrade of a three-region global database, which RDS takes only secondaries first.
date: "2024-03-05T09:00:00Z"
region: us-east-2
catalogue:
  exclusive: true
  versions:
    - {engine: aurora-postgresql, version: "15.4", targets: ["15.5", "16.1"]}
    - {engine: aurora-postgresql, version: "15.5", targets: ["16.1"]}
globalClusters:
  - id: orders
    engine: aurora-postgresql
    version: "15.4"
    members: [{region: us-east-2}, {region: us-east-1}, {region: us-west-2}]
timing: {minor: 5m}
behaviour: {globalMinor: refused-2024}
request: {database: orders, targetVersion: "15.5"}
expect: {outcome: upgraded}
