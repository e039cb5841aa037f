-- A literal of the type $1: the median of a column named $2 in a table that the statement $3 names,
-- or else $4, or else a plain value.
SELECT format('%L::%s', coalesce(
  (SELECT coalesce(bounds[(cardinality(bounds) + 1) / 2], common[(cardinality(common) + 1) / 2])
   FROM pg_catalog.pg_stats, LATERAL (SELECT histogram_bounds::text::text[], most_common_vals::text::text[]) v (bounds, common)
   WHERE attname = $2::text::name AND position(tablename::text IN $3::text) > 0
   ORDER BY length(tablename::text) DESC, schemaname, tablename LIMIT 1),
  nullif($4::text, ''),
  CASE WHEN typcategory = 'N' THEN '1' WHEN typcategory = 'B' THEN 'true' WHEN typcategory = 'T' THEN '1 day' WHEN typcategory = 'A' THEN '{}'
       WHEN typcategory = 'D' THEN '2026-01-01 00:00:00' WHEN typcategory = 'S' THEN 'a' WHEN typname IN ('json', 'jsonb') THEN '{}' END),
  format_type(oid, -1))
FROM pg_catalog.pg_type
WHERE oid = $1::oid
