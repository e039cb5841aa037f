-- Each with whether its owner has made it read-only. Whether it is empty takes a look inside.
SELECT datname,
       EXISTS (SELECT FROM pg_db_role_setting, unnest(setconfig) setting
               WHERE setdatabase = d.oid AND setrole = 0 AND setting LIKE 'default\_transaction\_read\_only=%'),
       false
FROM pg_database d
WHERE datallowconn AND NOT datistemplate AND datconnlimit <> -2 AND datname <> 'rdsadmin'
ORDER BY datname::text COLLATE "C"
