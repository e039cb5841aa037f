-- The user's tables, each with the first column of its primary key if that is of a built-in type.
-- One that is not in the publication $1, such as an extension's or an unlogged one, is only compared.
SELECT current_database()::text, format('%I.%I', nspname, relname), coalesce(quote_ident(attname), ''), coalesce(format_type(atttypid, atttypmod), ''),
       NOT EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = c.oid AND pubname = $1::text)
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
LEFT JOIN pg_index ON indrelid = c.oid AND indisprimary
LEFT JOIN pg_attribute ON attrelid = c.oid AND attnum = indkey[0] AND atttypid < 16384,
LATERAL (SELECT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')) e (extension)
WHERE relkind = 'r' AND relpersistence <> 't' AND c.oid >= 16384 AND (NOT extension OR has_table_privilege(c.oid, 'SELECT'))
ORDER BY format('%I.%I', nspname, relname) COLLATE "C"
