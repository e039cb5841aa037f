formatVersion: 1
description: A clone whose new groups need a reboot.
clusters: [{id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: own, instanceParameterGroup: own}]
behaviour: {rebootAfterMajor: true}
request: {database: app, targetVersion: "16", allowMajor: true, rehearse: only}
expect: {outcome: planned}
