formatVersion: 1
description: A minor, whose alarms are read again as soon as its logs have been.
instances: [{id: app, engine: postgres, version: "15.10"}]
alarms: [{name: errors}]
request: {database: app, targetVersion: latest-minor, alarms: [errors]}
expect: {outcome: upgraded}
