-- What names abstime, reltime or tinterval without storing one.
WITH removed AS (
  SELECT unnest('{abstime,abstime[],reltime,reltime[],tinterval,tinterval[]}'::regtype[])::oid AS type
), users AS (
  SELECT 'type' AS kind, typnamespace AS schema, typname AS name, type
  FROM pg_type t
  LEFT JOIN pg_range ON rngtypid = t.oid
  JOIN removed ON type = coalesce(rngsubtype, typbasetype)
  WHERE t.oid >= 16384
  UNION ALL
  SELECT CASE relkind WHEN 'c' THEN 'type' ELSE 'table' END, relnamespace, relname, type
  FROM pg_class c
  JOIN pg_attribute ON attrelid = c.oid
  JOIN removed ON type = atttypid
  WHERE c.oid >= 16384 AND (relkind IN ('c', 'f') OR relkind = 'p' AND NOT relhassubclass)
  UNION ALL
  SELECT 'function', pronamespace, proname, type
  FROM pg_proc p
  JOIN removed ON type = prorettype OR type = ANY (coalesce(proallargtypes, proargtypes::oid[]))
  WHERE p.oid >= 16384
)
SELECT ARRAY[nspname::text, name::text], '', '', format('%s %I.%I uses %s.', kind, nspname, name, type::regtype)
FROM users
JOIN pg_namespace n ON n.oid = schema
WHERE nspname !~ '^pg_'
ORDER BY 1
