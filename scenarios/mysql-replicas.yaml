formatVersion: 1
name: mysql-replicas
description: A MySQL instance with a chain of replicas and one in another region, which must go leaves first.
date: "2026-05-12T09:00:00Z"
instances:
  - id: catalog
    engine: mysql
    version: "8.0.40"
    multiAZ: true
    replicas:
      - id: catalog-read
        replicas: [{id: catalog-reports}]
      - {id: catalog-west, region: us-west-2}
request: {database: catalog, targetVersion: "8.0.44"}
expect: {outcome: upgraded}
