-- A checksum that DDL and changes to large objects alter, and that VACUUM, ANALYZE, TRUNCATE and
-- temporary tables do not. Objects that users create have an oid from 16384 up.
WITH lasting AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_(toast_)?temp_'
), relations AS (
    SELECT c.oid, relname, relkind, relnamespace, relreplident, relowner, relacl
    FROM pg_class c JOIN lasting n ON n.oid = relnamespace
    WHERE c.oid >= 16384
), items (item) AS (
    SELECT n::text FROM lasting n
    UNION ALL SELECT r::text FROM relations r
    UNION ALL SELECT (attrelid, attname, atttypid, atttypmod, attnotnull)::text FROM pg_attribute WHERE attrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT oid::text FROM pg_attrdef WHERE adrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT oid::text FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT (oid, xmin)::text FROM pg_rewrite WHERE ev_class IN (SELECT oid FROM relations)
    UNION ALL SELECT oid::text FROM pg_constraint WHERE oid >= 16384 AND connamespace IN (SELECT oid FROM lasting)
    UNION ALL SELECT (oid, xmin)::text FROM pg_proc WHERE oid >= 16384 AND pronamespace IN (SELECT oid FROM lasting)
    UNION ALL SELECT (oid, typname)::text FROM pg_type WHERE oid >= 16384 AND typnamespace IN (SELECT oid FROM lasting)
    UNION ALL SELECT (oid, enumlabel)::text FROM pg_enum
    UNION ALL SELECT (oid, datname)::text FROM pg_database
    UNION ALL SELECT oid::text FROM pg_largeobject_metadata
    UNION ALL SELECT (loid, pageno, xmin)::text FROM pg_largeobject
)
SELECT coalesce(sum(hashtext(item)), 0) FROM items
