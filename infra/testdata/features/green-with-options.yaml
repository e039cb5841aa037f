formatVersion: 1
description: A green that takes its major afterwards, with its replica first.
instances: [{id: app, engine: mysql, version: "8.0.40", parameterGroup: own, optionGroup: audit, replicas: [{id: app-replica}]}]
alarms: [{name: errors}]
behaviour: {rebootAfterMajor: true}
request: {database: app, targetVersion: "8.4", allowMajor: true, strategy: blue-green, alarms: [errors]}
expect: {outcome: upgraded}
