formatVersion: 1
name: silent-rollback
description: A major upgrade that comes back available on the old version, with the reason only in a log file.
date: "2023-07-18T09:00:00Z"
catalogue:
  exclusive: true
  versions:
    - {engine: aurora-postgresql, version: "14.6", targets: ["14.7", "14.8", "15.2", "15.3"]}
    - {engine: aurora-postgresql, version: "15.2", targets: ["15.3"]}
clusters:
  - id: analytics
    engine: aurora-postgresql
    version: "14.6"
    serverlessV2: {min: 2, max: 16}
faults:
  upgrades:
    - database: analytics
      outcome: rolled-back
      after: 4m
      logs:
        - name: error/pg_upgrade_precheck.log
          text: |
            ------------------------------------------------------------------
            Upgrade could not be run on {date}
            ------------------------------------------------------------------
            The instance could not be upgraded from {from}.R1 to {to}.R1 because of following reasons. Please take appropriate action on databases that have usages incompatible with requested major engine version upgrade and try again.
            - The instance could not be upgraded because it has one or more logical replication slots. Please drop all logical replication slots and try again.

            ----------------------- END OF LOG ----------------------
request: {database: analytics, targetVersion: "15", allowMajor: true}
expect: {outcome: failed, findings: [logical-replication-slots]}
