-- The statements that make whichever of the publication $1 and the slot $2 is missing. Before the
-- switchover, a slot that is lost, or older than its publication, can simply be made again.
WITH found AS (
  SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = $1::text) AS published,
         (SELECT wal_status FROM pg_replication_slots WHERE slot_name = $2::text) AS status
)
SELECT statement
FROM found, LATERAL (VALUES
  (1, status = 'lost' OR status IS NOT NULL AND NOT published, format('SELECT pg_drop_replication_slot(%L)', $2::text)),
  (2, NOT published, format('CREATE PUBLICATION %I', $1::text) || coalesce(' FOR TABLE ' || (
     SELECT string_agg('ONLY ' || oid::regclass::text, ', ')
     FROM pg_class c
     WHERE relkind = 'r' AND relpersistence = 'p' AND oid >= 16384
       AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')), '')),
  (3, status IS NULL OR status = 'lost' OR NOT published, format('SELECT pg_create_logical_replication_slot(%L, %L)', $2::text, 'pgoutput'))
) v (place, needed, statement)
WHERE needed
ORDER BY place
