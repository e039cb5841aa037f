-- The tables whose statistics are finer than the target $1 would make them. pg_stats hides the
-- tables that the user may not read, so any of those that was ever analyzed counts.
SELECT format('%I.%I', schemaname, tablename)
FROM pg_stats
WHERE greatest(0, array_length(histogram_bounds, 1) - 1, array_length(most_common_freqs, 1)) > $1
UNION
SELECT format('%I.%I', nspname, relname)
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'm') AND (relrowsecurity OR NOT has_table_privilege(c.oid, 'SELECT'))
  AND pg_stat_get_analyze_count(c.oid) + pg_stat_get_autoanalyze_count(c.oid) > 0
