SELECT ARRAY[nspname::text, conname::text], '', '', ''
FROM pg_conversion c
JOIN pg_namespace n ON n.oid = connamespace
WHERE c.oid >= 16384
ORDER BY c.oid
