-- Run with the mysql client on MySQL 5.7 as root.
-- unforeseeable: the cause lies in the new server's settings
-- new server option: --query_cache_size=1048576
CREATE DATABASE shop;
USE shop;
CREATE TABLE orders (id int PRIMARY KEY, total int);
