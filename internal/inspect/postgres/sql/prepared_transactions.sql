SELECT NULL::text[], '', '', format('%L in database %I, prepared at %s', gid, database, prepared)
FROM pg_prepared_xacts
ORDER BY prepared
