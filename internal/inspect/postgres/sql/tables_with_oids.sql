-- Parents come first, as a child cannot lose the column while its parent has it.
SELECT ARRAY[nspname::text, relname::text], '', '', ''
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE relhasoids AND nspname !~ '^pg_'
ORDER BY EXISTS (SELECT 1 FROM pg_inherits WHERE inhrelid = c.oid), c.oid
