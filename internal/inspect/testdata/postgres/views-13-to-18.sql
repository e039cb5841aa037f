-- also: view-on-removed-catalog-column
-- also: view-on-removed-function
-- objects: public.in_where, public.in_subquery, public.through_join, public.my "v", public.operator, public.backup, public.star
CREATE VIEW in_where AS SELECT 1 AS one FROM pg_stat_bgwriter WHERE checkpoints_timed > 0;
CREATE VIEW in_subquery AS WITH d AS (SELECT (SELECT max(datlastsysoid) FROM pg_database) AS n) SELECT * FROM d;
CREATE VIEW through_join AS SELECT datlastsysoid FROM pg_stat_database JOIN pg_database USING (datname);
CREATE MATERIALIZED VIEW "my ""v""" AS SELECT buffers_backend FROM pg_stat_bgwriter;
CREATE VIEW operator AS SELECT box '(0,0),(1,1)' @ box '(0,0),(2,2)' AS inside;
CREATE VIEW backup AS SELECT pg_is_in_backup();
CREATE VIEW star AS SELECT * FROM pg_stat_bgwriter;
