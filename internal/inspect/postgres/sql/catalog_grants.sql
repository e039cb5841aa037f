-- The functions in $1, relations in $2 and columns in $3 whose privileges are not those from initdb.
WITH objects AS (
  SELECT 'pg_proc'::regclass AS class, oid, 0 AS sub, proname AS name, oid::regprocedure::text AS title, proacl AS acl,
         acldefault('f', proowner) AS standard
  FROM pg_proc
  WHERE oid < 16384 AND proacl IS NOT NULL AND proname || '(' || oidvectortypes(proargtypes) || ')' = ANY ($1::text[])
  UNION ALL
  SELECT 'pg_class'::regclass, oid, 0, relname, relname::text, relacl, acldefault('r', relowner)
  FROM pg_class
  WHERE oid < 16384 AND relacl IS NOT NULL AND 'pg_catalog.' || relname = ANY ($2::text[])
  UNION ALL
  SELECT 'pg_class'::regclass, c.oid, attnum, relname, relname || '.' || attname, attacl, '{}'
  FROM pg_class c
  JOIN pg_attribute ON attrelid = c.oid
  WHERE c.oid < 16384 AND attacl IS NOT NULL AND 'pg_catalog.' || relname || '.' || attname = ANY ($3::text[])
)
SELECT ARRAY['pg_catalog', name::text], '', '', format('%s has the privileges %s, and began with %s.', title, acl, initial)
FROM objects
LEFT JOIN pg_init_privs ON classoid = class AND objoid = objects.oid AND objsubid = sub,
LATERAL (SELECT coalesce(initprivs, standard) AS initial) i
WHERE NOT (acl::text[] @> initial::text[] AND acl::text[] <@ initial::text[])
ORDER BY title
