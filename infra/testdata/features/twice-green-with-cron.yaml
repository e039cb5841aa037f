formatVersion: 1
description: A green whose pg_cron jobs start with a reboot after the switchover.
clusters: [{id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: own, instanceParameterGroup: own}]
clusterParameterGroups: [{name: own, parameters: {rds.logical_replication: "1", shared_preload_libraries: pg_cron}}]
parameterGroups: [{name: own, parameters: {shared_preload_libraries: "pg_cron,pgaudit"}}]
request: {database: app, targetVersion: "15.12", strategy: blue-green}
expect: {outcome: upgraded}
