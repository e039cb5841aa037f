-- Run with psql on PostgreSQL 13 as a superuser, connected to database postgres.
-- fix: \connect shop
-- fix: ROLLBACK PREPARED 'order-4711';
-- old cluster postgresql.conf: max_prepared_transactions = 10
-- new cluster postgresql.conf: max_prepared_transactions = 10
CREATE DATABASE shop;
\connect shop
CREATE TABLE payments (id int PRIMARY KEY, amount numeric);
BEGIN;
INSERT INTO payments VALUES (1, 9.99);
PREPARE TRANSACTION 'order-4711';
