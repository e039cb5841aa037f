formatVersion: 1
name: wrong-engine
description: An Aurora MySQL version that does not exist for the engine "aurora", which a tool once assumed.
date: "2019-10-08T09:00:00Z"
catalogue:
  exclusive: true
  versions:
    - {engine: aurora, version: 5.6.10a, targets: [5.6.mysql_aurora.1.19.5]}
    - {engine: aurora-mysql, version: 5.7.mysql_aurora.2.03.2, targets: [5.7.mysql_aurora.2.04.5, 5.7.mysql_aurora.2.04.6]}
clusters:
  - id: shop
    engine: aurora-mysql
    version: 5.7.mysql_aurora.2.03.2
    class: db.t2.small
request: {database: shop, targetVersion: 5.7.mysql_aurora.2.04.6}
expect: {outcome: upgraded}
