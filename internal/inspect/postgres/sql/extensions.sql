-- In the order of creation, so that each comes after those that it requires.
SELECT extname, extversion, coalesce(default_version, '')
FROM pg_extension e
LEFT JOIN pg_available_extensions ON name = extname
ORDER BY e.oid
