-- Run with psql on PostgreSQL 13 as a superuser, connected to database postgres.
-- warns: view-on-changed-catalog
-- regclass, regtype and regrole columns can be upgraded.
CREATE DATABASE shop;
\connect shop
CREATE TABLE customers (id serial PRIMARY KEY, name text);
CREATE TABLE orders (id serial PRIMARY KEY, customer int REFERENCES customers, src regclass, kind regtype, owner regrole);
INSERT INTO customers (name) VALUES ('Ada');
CREATE VIEW sessions AS SELECT pid, state FROM pg_stat_activity;
