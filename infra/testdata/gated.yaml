formatVersion: 1
description: An instance's major behind every gate, with a replica that RDS takes along.
instances:
  - {id: app, engine: postgres, version: "15.10", parameterGroup: own, replicas: [{id: app-replica}]}
parameterGroups: [{name: own, parameters: {work_mem: "4096"}}]
alarms: [{name: errors}]
behaviour: {rebootAfterMajor: true}
request: {database: app, targetVersion: "16", allowMajor: true, approval: true, alarms: [errors], window: "10:00-14:00 UTC"}
expect: {outcome: upgraded}
