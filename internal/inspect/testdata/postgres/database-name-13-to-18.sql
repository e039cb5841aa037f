-- fix: ALTER DATABASE U&"two\000Alines" RENAME TO one_line;
CREATE DATABASE U&"two\000Alines";
