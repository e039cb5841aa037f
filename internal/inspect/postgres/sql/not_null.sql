SELECT ARRAY[nspname::text, relname::text, child.attname::text], '', '', ''
FROM pg_inherits
JOIN pg_attribute parent ON parent.attrelid = inhparent AND parent.attnum > 0 AND parent.attnotnull
JOIN pg_attribute child ON child.attrelid = inhrelid AND child.attname = parent.attname AND NOT child.attnotnull
JOIN pg_class c ON c.oid = inhrelid AND relkind IN ('r', 'p', 'f')
JOIN pg_namespace n ON n.oid = relnamespace AND nspname !~ '^pg_'
ORDER BY 1
