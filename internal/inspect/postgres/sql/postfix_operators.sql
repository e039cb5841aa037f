SELECT ARRAY[n.nspname::text, oprname::text], '', tn.nspname || '.' || typname, ''
FROM pg_operator o
JOIN pg_namespace n ON n.oid = oprnamespace
JOIN pg_type t ON t.oid = oprleft
JOIN pg_namespace tn ON tn.oid = typnamespace
WHERE oprright = 0 AND o.oid >= 16384
ORDER BY o.oid
