formatVersion: 1
name: queued-not-applied
description: A minor upgrade that RDS only queues, unless the cluster itself is told to apply it at once.
date: "2021-09-14T09:00:00Z"
catalogue:
  exclusive: true
  versions:
    - {engine: aurora-postgresql, version: "11.9", targets: ["11.11", "11.12", "12.4", "12.6"]}
clusters:
  - id: billing
    engine: aurora-postgresql
    version: "11.9"
    class: db.t3.medium
    deletionProtection: true
    instances: [{id: billing-1}, {id: billing-2}]
request: {database: billing, targetVersion: "11.12"}
expect: {outcome: upgraded}
