-- The application's statements, the costliest first, without RDS's own and stepup's.
SELECT datname::text, query, sum(coalesce(fields ->> 'total_exec_time', fields ->> 'total_time')::float8)
FROM SCHEMA.pg_stat_statements s
JOIN pg_catalog.pg_database d ON d.oid = dbid
JOIN pg_catalog.pg_roles r ON r.oid = userid,
LATERAL to_jsonb(s) fields
WHERE datname <> 'rdsadmin' AND NOT datistemplate AND rolname <> 'rdsadmin' AND fields ->> 'toplevel' IS DISTINCT FROM 'false'
  AND query IS NOT NULL AND query !~ '/\* stepup \*/|^EXPLAIN \((ANALYZE, BUFFERS, TIMING OFF, )?FORMAT JSON\)'
GROUP BY 1, 2, CASE WHEN query = '<insufficient privilege>' THEN random() END
ORDER BY 3 DESC, 1, 2
