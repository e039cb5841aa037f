-- The parameters in $1 that are set: by which role or database, and how to reset them.
SELECT name, coalesce(rolname, datname)::text,
       CASE WHEN setdatabase = 0 THEN format('ALTER ROLE %I RESET %I;', rolname, name)
            WHEN setrole = 0 THEN format('ALTER DATABASE %I RESET %I;', datname, name)
            ELSE format('ALTER ROLE %I IN DATABASE %I RESET %I;', rolname, datname, name)
       END
FROM pg_db_role_setting
LEFT JOIN pg_roles r ON r.oid = setrole
LEFT JOIN pg_database d ON d.oid = setdatabase,
LATERAL (SELECT lower(split_part(setting, '=', 1)) AS name FROM unnest(setconfig) setting) s
WHERE name = ANY ($1::text[])
  AND (setrole <> 0 OR setdatabase <> 0) -- ALTER ROLE ALL is not dumped
  AND rolname IS DISTINCT FROM 'rdsadmin' AND datname IS DISTINCT FROM 'rdsadmin'
UNION ALL
SELECT name, '', ''
FROM pg_settings
WHERE lower(name) = ANY ($1::text[]) AND source IN ('configuration file', 'command line')
ORDER BY 1, 2
