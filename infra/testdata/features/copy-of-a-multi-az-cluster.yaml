formatVersion: 1
description: A copy that is rebooted as a whole.
clusters: [{id: app, engine: postgres, version: "15.10", parameterGroup: own}]
clusterParameterGroups: [{name: own, parameters: {shared_preload_libraries: pgaudit}}]
behaviour: {rebootAfterMajor: true}
request: {database: app, targetVersion: "16", allowMajor: true, rehearse: only}
expect: {outcome: planned}
