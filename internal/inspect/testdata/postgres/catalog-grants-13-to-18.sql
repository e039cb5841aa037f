-- fix: REVOKE EXECUTE ON FUNCTION pg_start_backup(text, boolean, boolean) FROM master;
GRANT EXECUTE ON FUNCTION pg_start_backup(text, boolean, boolean) TO master;
