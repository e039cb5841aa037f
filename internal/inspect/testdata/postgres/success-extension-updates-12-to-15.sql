-- Run with psql on PostgreSQL 12 as a superuser, connected to database postgres.
-- warns: extensions-need-update
CREATE DATABASE app;
\connect app
CREATE EXTENSION pg_stat_statements;
CREATE EXTENSION hstore;
CREATE EXTENSION pg_trgm;
