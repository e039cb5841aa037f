-- The tables that pg_dump locks, and the large objects.
SELECT (SELECT count(*) FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence <> 't'),
       (SELECT count(*) FROM pg_largeobject_metadata)
