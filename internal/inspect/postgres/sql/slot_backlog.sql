SELECT slot_name, plugin, invalidation_reason IS NOT NULL,
       coalesce(NOT active AND age(catalog_xmin) > 0
                AND confirmed_flush_lsn < CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END, false)
FROM pg_replication_slots
WHERE slot_type = 'logical' AND NOT temporary AND database = current_database()
ORDER BY slot_name
