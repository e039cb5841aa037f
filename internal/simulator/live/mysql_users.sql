-- The master user has the privileges that RDS gives it, without SUPER, so read_only binds it.
SET sql_log_bin = 0;
CREATE USER master IDENTIFIED BY 'master-password';
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, RELOAD, PROCESS, REFERENCES, INDEX, ALTER, SHOW DATABASES,
    CREATE TEMPORARY TABLES, LOCK TABLES, EXECUTE, REPLICATION SLAVE, REPLICATION CLIENT, CREATE VIEW, SHOW VIEW,
    CREATE ROUTINE, ALTER ROUTINE, CREATE USER, EVENT, TRIGGER ON *.* TO master WITH GRANT OPTION;

CREATE USER rdsrepladmin IDENTIFIED BY 'replication-password';
GRANT REPLICATION SLAVE ON *.* TO rdsrepladmin;

CREATE TABLE mysql.rds_configuration (name varchar(100) PRIMARY KEY, value varchar(100), bound_by_read_only boolean);
INSERT INTO mysql.rds_configuration VALUES ('binlog retention hours', NULL, false);
