CREATE SUBSCRIPTION s1 CONNECTION 'dbname=none' PUBLICATION p WITH (connect = false);
SELECT pg_replication_origin_drop(roname) FROM pg_replication_origin;
