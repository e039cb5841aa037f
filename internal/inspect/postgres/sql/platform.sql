-- Whether this is RDS, whether it is Aurora, and the size of the lock table.
SELECT EXISTS (SELECT 1 FROM pg_roles WHERE rolname = 'rdsadmin'),
       EXISTS (SELECT 1 FROM pg_proc WHERE proname = 'aurora_version'),
       current_setting('max_locks_per_transaction')::int * (
         SELECT 1 + sum(setting::int)
         FROM pg_settings
         WHERE name IN ('max_connections', 'max_prepared_transactions', 'max_worker_processes', 'max_wal_senders',
                        'autovacuum_max_workers'))
