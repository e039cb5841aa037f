SELECT ARRAY[subname::text], '', ''
FROM pg_subscription
JOIN pg_database d ON d.oid = subdbid
WHERE datname = current_database() AND subenabled
ORDER BY 1
