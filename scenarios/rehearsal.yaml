formatVersion: 1
name: rehearsal
description: A major upgrade that is tried on a clone first, and goes ahead because the outage fits.
date: "2026-05-12T09:00:00Z"
clusterParameterGroups:
  - {name: billing, parameters: {log_min_duration_statement: "500"}}
clusters:
  - id: billing
    engine: aurora-postgresql
    version: "15.12"
    parameterGroup: billing
    instances: [{}, {}]
    upgradeTakes: 18m
    deletionProtection: true
    access: {subnetGroup: private, securityGroups: [sg-billing], kmsKey: alias/billing}
request: {database: billing, targetVersion: "16", allowMajor: true, rehearse: first, maxOutage: 30m}
expect: {outcome: upgraded}
