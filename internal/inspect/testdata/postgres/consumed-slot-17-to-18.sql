-- old cluster postgresql.conf: wal_level = logical
-- new cluster postgresql.conf: wal_level = logical
-- warns: unicode-update
CREATE TABLE orders (id int PRIMARY KEY, name text CHECK (name IS NORMALIZED));
SELECT pg_create_logical_replication_slot('a', 'test_decoding');
SELECT pg_create_logical_replication_slot('b', 'pgoutput');
INSERT INTO orders VALUES (1);
SELECT pg_replication_slot_advance(slot_name, pg_current_wal_lsn()) FROM pg_replication_slots;
\connect template1
CREATE DATABASE elsewhere;
ALTER ROLE master REPLICATION;
