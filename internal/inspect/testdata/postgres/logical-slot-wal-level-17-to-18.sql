-- Run with psql on PostgreSQL 17 as a superuser, connected to database postgres.
-- unforeseeable: the cause lies in the new server's settings
-- old cluster postgresql.conf: wal_level = logical
-- new cluster postgresql.conf: wal_level = replica
CREATE DATABASE shop;
\connect shop
SELECT pg_create_logical_replication_slot('cdc_slot', 'pgoutput');
