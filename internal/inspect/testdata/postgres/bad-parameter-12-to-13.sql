-- Run with psql on PostgreSQL 12 as a superuser, connected to database postgres.
-- unforeseeable: the cause lies in the new server's settings
-- old cluster postgresql.conf: wal_keep_segments = 32
-- new cluster postgresql.conf: wal_keep_segments = 32
CREATE DATABASE app;
\connect app
CREATE TABLE accounts (id int PRIMARY KEY);
