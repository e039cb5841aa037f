-- A row if a new session would be read-only, whatever this one has set.
SELECT name FROM pg_settings WHERE name = 'default_transaction_read_only' AND (reset_val = 'on' OR pg_is_in_recovery())
