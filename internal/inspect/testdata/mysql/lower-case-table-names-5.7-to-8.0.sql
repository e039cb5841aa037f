-- Run with the mysql client on MySQL 5.7 as root.
-- unforeseeable: the cause lies in the new server's settings
-- new server option: --lower_case_table_names=1
CREATE DATABASE shop;
USE shop;
CREATE TABLE OrderItems (id int PRIMARY KEY);
