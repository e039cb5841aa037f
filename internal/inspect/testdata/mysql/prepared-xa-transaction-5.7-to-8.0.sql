-- Run with the mysql client on MySQL 5.7 as root.
-- fix: XA ROLLBACK 'pay-1';
CREATE DATABASE shop;
USE shop;
CREATE TABLE orders (id int PRIMARY KEY, total int);
XA START 'pay-1';
INSERT INTO orders VALUES (1, 5);
XA END 'pay-1';
XA PREPARE 'pay-1';
