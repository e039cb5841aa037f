-- The statements that stop this database's subscriptions and scheduled jobs. Dropping a subscription would drop its slot.
SELECT format('ALTER SUBSCRIPTION %I DISABLE', subname)
FROM pg_subscription
JOIN pg_database d ON d.oid = subdbid
WHERE datname = current_database() AND subenabled
UNION ALL
SELECT 'UPDATE cron.job SET active = false' FROM pg_extension WHERE extname = 'pg_cron'
