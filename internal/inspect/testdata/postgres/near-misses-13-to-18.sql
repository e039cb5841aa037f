-- Each of these resembles a cause, and is none.
-- warns: large-objects
-- warns: extensions-need-update
CREATE DATABASE app;
\connect app
CREATE EXTENSION hstore;
CREATE EXTENSION pg_stat_statements;
SELECT lo_create(0);
CREATE TYPE public.regproc AS (n int);
CREATE DOMAIN public.aclitem AS text;
CREATE DOMAIN unused AS pg_catalog.regproc;
CREATE TYPE unused_row AS (f pg_catalog.regproc);
CREATE TABLE lookalikes (a public.regproc, b public.aclitem, c regrole, d regtype[], e line, f information_schema.sql_identifier);
CREATE TABLE no_partitions (id int, f pg_catalog.regproc) PARTITION BY RANGE (id);
CREATE VIEW not_stored AS SELECT oid::pg_catalog.regproc AS f, proacl FROM pg_proc;
CREATE VIEW surviving_columns AS SELECT buffers_clean, (SELECT count(*) FROM pg_stat_bgwriter) FROM pg_stat_bgwriter;
CREATE VIEW whole_row AS SELECT to_jsonb(b) FROM pg_stat_bgwriter b;
CREATE VIEW new_signatures AS
  SELECT pg_terminate_backend(0), array_append('{1}'::int[], 2), '{1}'::int[] || 2, lag(1, 1, 0) OVER (), extract(year FROM now()), random();
CREATE VIEW only_text AS SELECT 'pg_stop_backup() checkpoints_timed' AS ":funcid 2173 ";
CREATE FUNCTION late_bound() RETURNS bigint LANGUAGE sql AS 'SELECT checkpoints_timed FROM pg_stat_bgwriter';
CREATE AGGREGATE concrete(int) (SFUNC = array_append, STYPE = int[]);
CREATE OPERATOR !!! (RIGHTARG = int, PROCEDURE = int4abs);
GRANT EXECUTE ON FUNCTION pg_switch_wal() TO master;
GRANT EXECUTE ON FUNCTION pg_stop_backup() TO master;
REVOKE EXECUTE ON FUNCTION pg_stop_backup() FROM master;
ALTER ROLE master SET search_path = public;
ALTER DATABASE app SET "my.setting" = 1;
ALTER DATABASE app SET quote_all_identifiers = on;
CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0;
