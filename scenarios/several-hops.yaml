formatVersion: 1
name: several-hops
description: MySQL 5.7 to 8.4, which has to pass through 8.0, with a custom parameter group to carry along.
date: "2026-05-12T09:00:00Z"
instances:
  - id: archive
    engine: mysql
    version: "5.7.44"
    parameterGroup: archive
parameterGroups:
  - name: archive
    parameters: {slow_query_log: "1", long_query_time: "2", performance_schema: "1"}
request: {database: archive, targetVersion: "8.4", allowMajor: true}
expect: {outcome: upgraded, findings: [source-version-deprecated]}
