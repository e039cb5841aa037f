formatVersion: 1
name: global-major
description: A major upgrade of a global database, which resets the custom parameter groups in every region.
date: "2026-05-12T09:00:00Z"
globalClusters:
  - id: ledger
    engine: aurora-postgresql
    version: "15.10"
    members:
      - region: us-east-1
        parameterGroup: ledger-cluster
        instanceParameterGroup: ledger-instance
        instances: [{}, {parameterGroup: ledger-reports}]
      - region: eu-west-1
        parameterGroup: ledger-cluster
        instanceParameterGroup: ledger-instance
clusterParameterGroups:
  - name: ledger-cluster
    parameters: {rds.force_ssl: "1", shared_preload_libraries: "pg_stat_statements,pgaudit"}
parameterGroups:
  - {name: ledger-instance, parameters: {log_min_duration_statement: "500"}}
  - {name: ledger-reports, parameters: {work_mem: "262144"}}
request: {database: ledger, targetVersion: "16.8", allowMajor: true}
expect: {outcome: upgraded}
