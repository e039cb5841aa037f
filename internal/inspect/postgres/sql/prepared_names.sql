SELECT format('%s in %s', transaction, database) FROM pg_prepared_xacts
