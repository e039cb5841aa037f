-- The user's tables after the OID $1. With $2, also partitioned ones, which autovacuum never
-- analyzes; ANALYZE of the topmost covers those beneath it.
SELECT c.oid, format('%I.%I', nspname, relname)
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid > $1::oid AND nspname !~ '^pg_' AND nspname <> 'information_schema'
  AND (relkind IN ('r', 'm') OR $2 AND relkind = 'p' AND NOT EXISTS (SELECT 1 FROM pg_inherits WHERE inhrelid = c.oid))
ORDER BY c.oid
