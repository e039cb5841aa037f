-- What the login lacks, or the server. $1 is the number of databases to replicate.
WITH owners AS (
  SELECT relowner AS owner FROM pg_class c
  WHERE relkind IN ('r', 'S') AND relpersistence <> 't' AND oid >= 16384
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
  UNION SELECT datdba FROM pg_database WHERE datname = current_database()
)
SELECT format('%s may not publish or alter what %s owns', current_user, owner::regrole), format(E'Grant it:\nGRANT %s TO %I;', owner::regrole, current_user)
FROM owners WHERE NOT pg_has_role(owner, 'USAGE')
UNION ALL
SELECT format('%s may not use logical replication', current_user), format(E'Grant it:\nGRANT rds_replication TO %I;', current_user)
FROM pg_roles
WHERE rolname = current_user AND NOT rolsuper AND NOT rolreplication AND NOT coalesce(pg_has_role(to_regrole('rds_replication'), 'MEMBER'), false)
UNION ALL
SELECT format('%s is %s, and each of %s databases needs one', name, setting, $1::int), format('Raise %s, and reboot.', name)
FROM pg_settings
WHERE name IN ('max_logical_replication_workers', 'max_replication_slots', 'max_wal_senders') AND setting::int < $1::int
UNION ALL
SELECT 'pg_cron would go on running its jobs on old blue, since they ignore read-only', 'Drop the extension for as long as you need the way back, or leave wayBack out.'
FROM pg_extension WHERE extname = 'pg_cron'
