-- Each of these resembles a cause, and is none.
-- warns: group-by-asc-desc
-- RDS only: removed-functions
CREATE DATABASE `my-shop`;
USE `my-shop`;
CREATE TABLE catalogs (id int, `rank` int, `groups` int COMMENT 'été', KEY (id) COMMENT 'it''s');
CREATE TABLE parts (id int) PARTITION BY HASH (id) PARTITIONS 2;
SET @sql = CONCAT('CREATE TABLE choices (s SET(''', REPEAT('a', 200), ''',''', REPEAT('é', 255), ''') CHARACTER SET utf8)');
PREPARE make FROM @sql;
EXECUTE make;
CREATE VIEW sorted AS SELECT id FROM catalogs GROUP BY id DESC;
CREATE FUNCTION one() RETURNS int DETERMINISTIC RETURN 1;
CREATE FUNCTION secret() RETURNS blob DETERMINISTIC RETURN ENCODE('a', 'b');
CREATE TRIGGER ranked BEFORE INSERT ON catalogs FOR EACH ROW SET NEW.rank = 1;
DELIMITER //
CREATE PROCEDURE fine(IN member int, IN array int)
BEGIN
  -- the rank of it's groups
  SELECT SQL_NO_CACHE c.rank, `groups`, 'it''s rank', 'a\' rank', "over", @rank /* window */ FROM catalogs c WHERE ROW(1, 2) = ROW(id, 2);
  SELECT GROUP_CONCAT(id ORDER BY id DESC) FROM catalogs GROUP BY id ORDER BY id DESC;
  SELECT * FROM (SELECT id FROM catalogs GROUP BY id) t ORDER BY id ASC;
  SHOW FUNCTION STATUS;
END//
