-- Why the slot $1 and the publication $2 cannot, or must not, go on. $3 caps the WAL in MB, unless it is 0.
SELECT CASE WHEN slot_name IS NULL THEN 'its replication slot is gone from production'
            ELSE 'it has fallen so far behind that production has given up its WAL' END
FROM (SELECT) one
LEFT JOIN pg_replication_slots ON slot_name = $1::text
WHERE slot_name IS NULL OR wal_status = 'lost' OR $3::int > 0 AND pg_current_wal_lsn() - restart_lsn > $3::int * 1048576.0
UNION ALL
SELECT 'its publication is gone from production' WHERE NOT EXISTS (SELECT FROM pg_publication WHERE pubname = $2::text)
UNION ALL
SELECT format('%s has lost its primary key, so its publication would make UPDATE fail', c.oid::regclass)
FROM pg_publication p
JOIN pg_publication_rel ON prpubid = p.oid
JOIN pg_class c ON c.oid = prrelid
WHERE pubname = $2::text AND relreplident <> 'f'
  AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND (relreplident = 'd' AND indisprimary OR relreplident = 'i' AND indisreplident))
