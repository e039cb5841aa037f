-- Tables without a replica identity; and, from PostgreSQL 18, those with a generated column in it.
SELECT c.oid::regclass::text
FROM pg_class c
LEFT JOIN pg_index ON indrelid = c.oid AND indisvalid AND indimmediate AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident)
WHERE relkind = 'r' AND relpersistence = 'p' AND c.oid >= 16384
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
  AND (relreplident <> 'f' AND indrelid IS NULL
       OR current_setting('server_version_num')::int >= 180000 AND EXISTS (
         SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> '' AND (relreplident = 'f' OR attnum = ANY (indkey))))
ORDER BY 1
