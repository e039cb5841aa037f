formatVersion: 1
name: rehearsal-fails
description: A major upgrade that rolls back on the copy, so the real database is never touched.
date: "2026-05-12T09:00:00Z"
instances:
  - {id: ledger, engine: postgres, version: "14.17", multiAZ: true}
faults:
  upgrades:
    - database: ledger
      after: 6m
      logs:
        - name: error/pg_upgrade_precheck.log
          text: |
            ------------------------------------------------------------------
            Upgrade could not be run on {date}
            ------------------------------------------------------------------
            The instance could not be upgraded from {from}.R1 to {to}.R1 because of following reasons. Please take appropriate action on databases that have usages incompatible with requested major engine version upgrade and try again.
            - Following usages in database 'ledger' need to be corrected before upgrade:
            -- The instance could not be upgraded because one or more databases contain usages of reg* data types. Please remove all usages of reg* data types and try again.

            ----------------------- END OF LOG ----------------------
request: {database: ledger, targetVersion: "16", allowMajor: true, rehearse: first}
expect: {outcome: refused}
