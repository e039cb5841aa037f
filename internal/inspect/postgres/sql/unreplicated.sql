-- Data that logical replication does not carry. An unlogged table that is empty now may not stay so.
SELECT ARRAY[nspname::text, relname::text], format('ALTER TABLE %I.%I SET LOGGED;', nspname, relname),
       format('%I.%I is unlogged, and will be empty on green.', nspname, relname)
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'r' AND relpersistence = 'u'
  AND coalesce(current_setting('rds.logically_replicate_unlogged_tables', true), 'off') NOT IN ('on', '1')
UNION ALL
SELECT ARRAY['pg_largeobject'], '', format('%I has large objects, and green will have none.', current_database())
WHERE EXISTS (SELECT FROM pg_largeobject_metadata)
ORDER BY 1
