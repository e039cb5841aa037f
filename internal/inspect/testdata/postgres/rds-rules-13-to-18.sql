-- old cluster postgresql.conf: wal_level = logical
-- RDS only: logical-replication-slots
SELECT pg_create_logical_replication_slot('cdc', 'pgoutput');
SELECT pg_create_physical_replication_slot('standby');
