-- As definitions.sql, for the catalogs that older servers lack.
WITH trees AS (
  SELECT 'FUNCTION' AS kind, pronamespace AS schema, proname AS name, prosqlbody::text AS tree FROM pg_proc WHERE oid >= 16384
  UNION ALL
  SELECT 'STATISTICS', stxnamespace, stxname, stxexprs::text FROM pg_statistic_ext
  UNION ALL
  SELECT 'TABLE', relnamespace, relname, partexprs::text FROM pg_partitioned_table JOIN pg_class c ON c.oid = partrelid
)
SELECT kind, ARRAY[nspname::text, name::text], false, tree
FROM trees
JOIN pg_namespace n ON n.oid = schema
WHERE tree ~ $1 AND nspname !~ '^pg_' AND nspname <> 'information_schema'
ORDER BY 2
