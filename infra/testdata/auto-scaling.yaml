formatVersion: 1
description: A global major, after which a reader of auto scaling, which has no opt-in tag, gets its group back and is rebooted.
globalClusters:
  - id: app
    engine: aurora-postgresql
    version: "15.10"
    members:
      - region: us-east-1
        parameterGroup: own
        instanceParameterGroup: own
        instances: [{}, {id: application-autoscaling-1, tags: {"application-autoscaling:resourceId": "cluster:app"}}]
request: {database: app, targetVersion: "16", allowMajor: true}
expect: {outcome: upgraded}
