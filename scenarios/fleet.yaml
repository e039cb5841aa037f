formatVersion: 1
name: fleet
description: Nine databases of two engines go to their newest minors in two waves, with a bake and an alarm between.
date: "2026-05-12T09:00:00Z"
globalClusters:
  - id: orders
    engine: aurora-postgresql
    version: "15.10"
    members: [{region: us-east-1}, {region: eu-west-1}]
    tags: {env: prod, team: checkout}
clusters:
  - {id: orders-staging, engine: aurora-postgresql, version: "15.10", tags: {env: staging, team: checkout}}
  - {id: search-staging, engine: aurora-postgresql, version: "15.12", upgradeTakes: 3m, tags: {env: staging, team: search}}
  - {id: search, engine: aurora-postgresql, version: "15.12", upgradeTakes: 7m, tags: {env: prod, team: search}}
  - {id: accounts, engine: aurora-postgresql, version: "15.10", tags: {env: prod, team: identity}}
instances:
  - {id: billing-staging, engine: mysql, version: "8.0.40", upgradeTakes: 4m, tags: {env: staging, team: finance}}
  - {id: billing, engine: mysql, version: "8.0.40", multiAZ: true, replicas: [{id: billing-reports}], tags: {env: prod, team: finance}}
  - {id: ledger, engine: mysql, version: "8.0.40", upgradeTakes: 9m, tags: {env: prod, team: finance}}
  - {id: wiki, engine: mysql, version: "8.0.41", upgradeTakes: 3m, tags: {env: prod, team: it}}
alarms: [{name: checkout-errors}]
request:
  targetVersion: latest-minor
  snapshot: false
  alarms: [checkout-errors]
  waves:
    - {name: staging, tags: {env: staging}, maxConcurrency: 2, bake: 10m}
    - {name: prod, tags: {env: prod}, maxConcurrency: 3}
expect: {outcome: upgraded}
