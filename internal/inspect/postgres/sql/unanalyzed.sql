-- Tables that have rows and no statistics.
SELECT relname::text
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'm') AND c.oid >= 16384 AND relpersistence <> 't' AND pg_relation_size(c.oid) > 0
  AND (nspname, relname) NOT IN (SELECT schemaname, tablename FROM pg_stats)
