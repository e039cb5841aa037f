-- This server's numbers for the relations in $1, columns in $2, functions in $3, operators in $4
-- and types in $5, and for what is worth a warning.
WITH relations AS (
  SELECT c.oid, nspname || '.' || relname AS name
  FROM pg_class c
  JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname IN ('pg_catalog', 'information_schema')
), functions AS (
  SELECT oid, proname, proname || '(' || oidvectortypes(proargtypes) || ')' AS name FROM pg_proc WHERE oid < 16384
), operators AS (
  SELECT oid, format('%s(%s, %s)', oprname, nullif(oprleft, 0)::regtype, nullif(oprright, 0)::regtype) AS name
  FROM pg_operator
  WHERE oid < 16384
)
SELECT 'relation', oid, 0, name FROM relations WHERE name = ANY ($1::text[])
UNION ALL
SELECT 'column', r.oid, attnum, name || '.' || attname
FROM relations r
JOIN pg_attribute ON attrelid = r.oid
WHERE name || '.' || attname = ANY ($2::text[]) AND name <> ALL ($1::text[])
UNION ALL
SELECT 'call', oid, 0, name FROM functions WHERE name = ANY ($3::text[])
UNION ALL
SELECT 'operator', oid, 0, 'the operator ' || name FROM operators WHERE name = ANY ($4::text[])
UNION ALL
SELECT 'type', oid, 0, 'the type ' || format_type(oid, NULL) FROM pg_type WHERE oid < 16384 AND typname = ANY ($5::text[])
UNION ALL
SELECT 'watched', oid, 0, name FROM relations WHERE name = 'pg_catalog.pg_stat_activity'
UNION ALL
SELECT 'unicode', oid, 0, name
FROM functions
WHERE current_setting('server_version_num')::int >= 170000
  AND (proname IN ('normalize', 'is_normalized', 'unicode_assigned', 'unicode_version')
       OR proname IN ('lower', 'upper', 'initcap') AND EXISTS (
         SELECT 1 FROM pg_database d
         WHERE datname = current_database() AND row_to_json(d) ->> 'datlocprovider' = 'b' AND row_to_json(d) ->> 'datlocale' <> 'C'))
