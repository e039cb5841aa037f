-- The domains, arrays and ranges over the types in $1, each with that type's code from $2.
SELECT t.oid, code
FROM pg_type t
JOIN unnest($1::oid[], $2::text[]) inside (oid, code) ON inside.oid = CASE typtype WHEN 'd' THEN typbasetype WHEN 'b' THEN typelem END
UNION ALL
SELECT rngtypid, code
FROM pg_range
JOIN unnest($1::oid[], $2::text[]) inside (oid, code) ON inside.oid = rngsubtype
