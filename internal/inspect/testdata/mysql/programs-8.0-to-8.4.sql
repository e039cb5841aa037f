-- also: reserved-word-in-routine
-- also: routine-syntax
-- objects: qualified, replication
CREATE DATABASE shop;
CREATE PROCEDURE shop.qualified() SELECT 1 AS qualify;
CREATE PROCEDURE shop.replication() SHOW SLAVE STATUS;
