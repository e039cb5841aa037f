-- The functions that set a parameter in $1.
SELECT path, '', '', format('function %s sets %s.', p.oid::regprocedure, name)
FROM pg_proc p
JOIN pg_namespace n ON n.oid = pronamespace,
LATERAL (SELECT lower(split_part(setting, '=', 1)) AS name FROM unnest(proconfig) setting) s,
LATERAL (VALUES (ARRAY[name]), (ARRAY[nspname::text, proname::text])) v (path)
WHERE p.oid >= 16384 AND nspname !~ '^pg_temp_' AND name = ANY ($1::text[])
ORDER BY p.oid
