-- Drops each slot whose name begins with $1, or ends its sender. It returns those that it found.
SELECT slot_name || CASE WHEN active THEN pg_terminate_backend(active_pid)::text ELSE pg_drop_replication_slot(slot_name)::text END
FROM pg_replication_slots
WHERE starts_with(slot_name, $1::text)
