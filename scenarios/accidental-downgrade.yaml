formatVersion: 1
name: accidental-downgrade
description: A version pinned at 5.7.10, after RDS has moved the instance to 5.7.17 by itself.
date: "2017-09-15T09:00:00Z"
catalogue:
  exclusive: true
  versions:
    - {engine: mysql, version: "5.6.35", targets: ["5.7.16", "5.7.17"]}
    - {engine: mysql, version: "5.7.10", targets: ["5.7.11", "5.7.16", "5.7.17"]}
instances:
  - id: accounts
    engine: mysql
    version: "5.7.17"
    events:
      - message: "Database instance engine minor version upgrade complete. Previous version: 5.7.10. New version: 5.7.17."
        category: maintenance
        ago: 52h
request: {database: accounts, targetVersion: "5.7.10"}
expect: {outcome: unchanged, findings: [already-past-target]}
