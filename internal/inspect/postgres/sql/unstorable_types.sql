-- The built-in types named in $1, each with its code from $2, and the row types of the catalog.
SELECT t.oid, code
FROM unnest($1::text[], $2::text[]) wanted (name, code)
JOIN pg_type t ON typname = name::name
JOIN pg_namespace n ON n.oid = typnamespace AND nspname IN ('pg_catalog', 'information_schema')
UNION ALL
SELECT t.oid, 'system-composite-types'
FROM pg_type t
JOIN pg_namespace n ON n.oid = typnamespace
WHERE typtype = 'c' AND (t.oid < 16384 OR nspname = 'information_schema')
