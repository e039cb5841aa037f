formatVersion: 1
description: A Multi-AZ DB cluster, which is rebooted as a whole.
clusters: [{id: app, engine: postgres, version: "15.10", parameterGroup: own}]
clusterParameterGroups: [{name: own, parameters: {shared_preload_libraries: pgaudit}}]
behaviour: {rebootAfterMajor: true}
request: {database: app, targetVersion: "16", allowMajor: true}
expect: {outcome: upgraded}
