formatVersion: 1
description: A clone whose cluster and writer both need an isolating group, which a second rehearsal reuses.
clusters: [{id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: own, instanceParameterGroup: own}]
parameterGroups: [{name: own, parameters: {shared_preload_libraries: "pg_cron,pgaudit"}}]
request: {database: app, targetVersion: "15.12", rehearse: only}
expect: {outcome: planned}
