formatVersion: 1
description: An account with something in every list that the simulator can return.
date: "2026-05-12T09:00:00Z"
globalClusters:
  - id: app-global
    engine: aurora-postgresql
    version: "15.10"
    tags: {team: orders}
    members: [{region: us-east-1}, {region: us-west-2}]
  - {id: app-moving, engine: aurora-postgresql, version: "15.10", failover: switching-over, members: [{region: us-east-1}, {region: us-west-2}]}
clusters:
  - id: app-cluster
    engine: aurora-postgresql
    version: "15.10"
    parameterGroup: own-cluster
    serverlessV2: {min: 0.5, max: 4}
    integrations: [warehouse]
    tags: {team: orders}
    pending: {version: "15.12", backupRetention: 14, password: true}
    maintenance: [{action: db-upgrade, forcedIn: 2000h}]
    events: [{message: Backup finished., category: backup, ago: 5m}]
  - {id: app-multi-az, engine: postgres, version: "15.10"}
instances:
  - id: app-instance
    engine: mysql
    version: "8.0.40"
    parameterGroup: own-instance
    optionGroup: own-options
    maxStorage: 500
    tags: {team: orders}
    replicas: [{id: app-replica}, {id: app-far, region: us-west-2}]
    pending: {class: db.r6g.xlarge, storage: 400, backupRetention: 14, multiAZ: true, password: true}
    logs: [{name: error/mysql-error.log, text: ready, ago: 5m}]
clusterParameterGroups: [{name: own-cluster, parameters: {timezone: UTC}}]
parameterGroups: [{name: own-instance, parameters: {max_connections: "500"}}]
optionGroups:
  - name: own-options
    options: [{name: MEMCACHED, port: 11211, securityGroups: [sg-1], settings: {CHUNK_SIZE: "32"}}]
