-- Subscriptions without an origin, and tables that are neither ready nor still to be started.
WITH here AS (
  SELECT s.oid, subname FROM pg_subscription s JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database()
)
SELECT ARRAY[subname::text], '', '', format('%I has no replication origin.', subname)
FROM here
WHERE NOT EXISTS (SELECT FROM pg_replication_origin WHERE roname = 'pg_' || here.oid)
UNION ALL
SELECT path, '', '', format('%I has %s in state %s.', subname, srrelid::regclass, srsubstate)
FROM here
JOIN pg_subscription_rel ON srsubid = here.oid
JOIN pg_class c ON c.oid = srrelid
JOIN pg_namespace n ON n.oid = relnamespace,
LATERAL (VALUES (ARRAY[subname::text]), (ARRAY[nspname::text, relname::text])) v (path)
WHERE srsubstate NOT IN ('i', 'r')
