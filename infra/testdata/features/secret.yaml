formatVersion: 1
description: A secret that is read and holds no login, so that nothing is connected to.
instances: [{id: app, engine: postgres, version: "15.10"}]
request: {database: app, targetVersion: "16", allowMajor: true, sql: {secretArn: "arn:aws:secretsmanager:us-east-1:123456789012:secret:app-AbCdEf"}}
expect: {outcome: upgraded}
