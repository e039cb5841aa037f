-- Run with psql on PostgreSQL 15 as a superuser, connected to database postgres.
-- unforeseeable: the cause lies in the new server's settings
-- new cluster postgresql.conf: shared_preload_libraries = 'pg_cron'
CREATE DATABASE app;
\connect app
CREATE TABLE accounts (id int PRIMARY KEY);
