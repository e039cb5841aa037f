-- pg_upgrade dies of this without a word in its logs.
-- also: unsupported-database-name
-- fix: ALTER DATABASE U&"two\000Alines" RENAME TO one_line;
CREATE DATABASE U&"two\000Alines";
