-- also: group-by-asc-desc
-- also: removed-query-cache-syntax
-- also: reserved-word-in-routine
-- objects: by_parameter, cached, sorted
CREATE DATABASE shop;
USE shop;
CREATE TABLE orders (id int);
CREATE FUNCTION by_parameter(rows int) RETURNS int DETERMINISTIC RETURN 1;
CREATE PROCEDURE cached() SELECT SQL_CACHE id FROM orders;
CREATE PROCEDURE sorted() SELECT id FROM orders GROUP BY (id + 1), id ASC;
