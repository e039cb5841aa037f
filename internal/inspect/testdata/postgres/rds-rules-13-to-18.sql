-- old cluster postgresql.conf: wal_level = logical
-- RDS only: logical-replication-slots
-- RDS only: template-database-missing
SELECT pg_create_logical_replication_slot('cdc', 'pgoutput');
SELECT pg_create_physical_replication_slot('standby');
ALTER DATABASE template1 IS_TEMPLATE false;
