-- Tables on which UPDATE and DELETE fail once they are published. A deferrable key does not count.
SELECT ARRAY[nspname::text, relname::text], format('ALTER TABLE %I.%I REPLICA IDENTITY FULL;', nspname, relname), ''
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'r' AND relpersistence = 'p' AND c.oid >= 16384 AND relreplident <> 'f'
  AND NOT EXISTS (
    SELECT FROM pg_index
    WHERE indrelid = c.oid AND indisvalid AND indimmediate
      AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident))
ORDER BY 1
