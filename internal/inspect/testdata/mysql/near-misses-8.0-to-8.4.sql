-- warns: authentication-plugin
CREATE DATABASE shop;
USE shop;
CREATE USER old_client IDENTIFIED WITH mysql_native_password BY 'x';
CREATE TABLE names (a varchar(100), b int, f float, PRIMARY KEY (a(10), b)) PARTITION BY KEY (b) PARTITIONS 2;
CREATE PROCEDURE ranked() SELECT RANK() OVER (ORDER BY b), b AS `qualify` FROM names;
XA START 'pay-1';
INSERT INTO names VALUES ('a', 1, 1);
XA END 'pay-1';
XA PREPARE 'pay-1';
