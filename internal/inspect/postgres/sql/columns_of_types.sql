-- The columns that have a type in $1, each with that type's code from $2. A partitioned table
-- stores nothing itself, but is where its partitions' columns are altered.
SELECT atttypid, code, format_type(atttypid, NULL), reltype,
       ARRAY[nspname::text, relname::text, attname::text], relkind::text,
       (relkind IN ('r', 'm', 'i') OR relkind = 'p' AND relhassubclass)
         AND nspname !~ '^pg_(toast_)?temp_' AND nspname NOT IN ('pg_catalog', 'information_schema'),
       attinhcount > 0 OR reloftype <> 0
         OR relkind = 'i' AND (SELECT indkey[attnum - 1] <> 0 FROM pg_index WHERE indexrelid = c.oid)
FROM pg_attribute
JOIN unnest($1::oid[], $2::text[]) wanted (oid, code) ON wanted.oid = atttypid
JOIN pg_class c ON c.oid = attrelid
JOIN pg_namespace n ON n.oid = relnamespace
WHERE attnum > 0 AND NOT attisdropped
