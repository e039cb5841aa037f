-- In byte order, as a Cursor compares their names.
SELECT datname, datallowconn, datconnlimit = -2, datistemplate
FROM pg_database
ORDER BY datname::text COLLATE "C"
