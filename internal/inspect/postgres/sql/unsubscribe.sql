-- The statements that drop the subscription $1, if this database has it, without connecting to its source.
SELECT format(statement, subname)
FROM pg_subscription
JOIN pg_database d ON d.oid = subdbid,
unnest(ARRAY['ALTER SUBSCRIPTION %I DISABLE', 'ALTER SUBSCRIPTION %I SET (slot_name = NONE)', 'DROP SUBSCRIPTION %I']) WITH ORDINALITY s (statement, place)
WHERE datname = current_database() AND subname = $1::text
ORDER BY place
