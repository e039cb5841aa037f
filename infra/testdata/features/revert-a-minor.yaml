formatVersion: 1
description: A cluster goes back to a point in time, since RDS takes no snapshot for its minor.
clusters: [{id: app, engine: aurora-postgresql, version: "15.10"}]
request: {database: app, targetVersion: latest-minor}
expect: {outcome: upgraded}
