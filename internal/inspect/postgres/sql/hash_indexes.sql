SELECT ARRAY[nspname::text, relname::text], '', '', ''
FROM pg_class c
JOIN pg_am a ON a.oid = relam AND amname = 'hash'
JOIN pg_namespace n ON n.oid = relnamespace
ORDER BY 1
