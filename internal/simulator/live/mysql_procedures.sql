-- RDS's procedures, in the words of 8.4. They run as root, which read_only does not bind.
DELIMITER //

DROP PROCEDURE IF EXISTS mysql.rds_set_configuration //
CREATE PROCEDURE mysql.rds_set_configuration(setting varchar(100), hours int)
BEGIN
    DECLARE logged boolean DEFAULT @@sql_log_bin;
    IF setting <> 'binlog retention hours' THEN
        SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'The only configuration here is binlog retention hours.';
    ELSEIF @@read_only AND (SELECT bound_by_read_only FROM mysql.rds_configuration) THEN
        SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1290, MESSAGE_TEXT = 'The MySQL server is running with the --read-only option so it cannot execute this statement';
    ELSEIF hours NOT BETWEEN 1 AND 168 THEN
        SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'For binlog retention hours the value must be between 1 and 168 inclusive or be NULL';
    END IF;
    SET sql_log_bin = 0;
    UPDATE mysql.rds_configuration SET value = hours WHERE name = 'binlog retention hours';
    SET sql_log_bin = logged;
END //

DROP PROCEDURE IF EXISTS mysql.rds_show_configuration //
CREATE PROCEDURE mysql.rds_show_configuration()
    SELECT name, value FROM mysql.rds_configuration //

DROP PROCEDURE IF EXISTS mysql.rds_set_external_source //
CREATE PROCEDURE mysql.rds_set_external_source(host varchar(255), port int, login text, secret text, file text, position bigint, tls boolean)
BEGIN
    SET @statement = CONCAT('CHANGE REPLICATION SOURCE TO SOURCE_HOST = ', QUOTE(host), ', SOURCE_PORT = ', port,
        ', SOURCE_USER = ', QUOTE(login), ', SOURCE_PASSWORD = ', QUOTE(secret),
        ', SOURCE_LOG_FILE = ', QUOTE(file), ', SOURCE_LOG_POS = ', position, ', SOURCE_SSL = ', tls);
    PREPARE statement FROM @statement;
    SET @statement = NULL;
    EXECUTE statement;
    DEALLOCATE PREPARE statement;
END //

DROP PROCEDURE IF EXISTS mysql.rds_reset_external_source //
CREATE PROCEDURE mysql.rds_reset_external_source()
BEGIN
    STOP REPLICA;
    RESET REPLICA ALL;
END //

DROP PROCEDURE IF EXISTS mysql.rds_start_replication //
CREATE PROCEDURE mysql.rds_start_replication() START REPLICA //

DROP PROCEDURE IF EXISTS mysql.rds_stop_replication //
CREATE PROCEDURE mysql.rds_stop_replication() STOP REPLICA //

DROP PROCEDURE IF EXISTS mysql.rds_kill //
CREATE PROCEDURE mysql.rds_kill(process bigint) KILL CONNECTION process //
