SELECT slot_name, database, format('SELECT pg_drop_replication_slot(%L);', slot_name)
FROM pg_replication_slots
WHERE slot_type = 'logical'
ORDER BY database, slot_name
