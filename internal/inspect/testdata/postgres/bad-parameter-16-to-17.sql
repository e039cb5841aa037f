-- Run with psql on PostgreSQL 16 as a superuser, connected to database postgres.
-- unforeseeable: the cause lies in the new server's settings
-- old cluster postgresql.conf: old_snapshot_threshold = 60
-- new cluster postgresql.conf: old_snapshot_threshold = 60
CREATE DATABASE app;
\connect app
CREATE TABLE accounts (id int PRIMARY KEY);
