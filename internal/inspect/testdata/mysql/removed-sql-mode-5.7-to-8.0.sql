-- Run with the mysql client on MySQL 5.7 as root.
-- unforeseeable: the cause lies in the new server's settings
-- new server option: --sql_mode=STRICT_TRANS_TABLES,NO_AUTO_CREATE_USER
CREATE DATABASE shop;
USE shop;
CREATE TABLE orders (id int PRIMARY KEY, total int);
