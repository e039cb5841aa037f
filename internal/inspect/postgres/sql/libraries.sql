SELECT DISTINCT probin, coalesce(extname::text, '')
FROM pg_proc p
JOIN pg_language l ON l.oid = prolang AND lanname = 'c'
LEFT JOIN pg_depend ON classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e'
LEFT JOIN pg_extension e ON e.oid = refobjid
WHERE p.oid >= 16384 AND probin IS NOT NULL
ORDER BY 1, 2
