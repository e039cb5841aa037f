SELECT oid::regclass::text
FROM pg_class
WHERE CASE WHEN relkind = 'S' AND relpersistence <> 't' THEN has_sequence_privilege(oid, 'SELECT') END
