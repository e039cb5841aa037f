-- The tables whose statistics are finer than the target $1 would make them.
SELECT DISTINCT format('%I.%I', schemaname, tablename)
FROM pg_stats
WHERE greatest(0, array_length(histogram_bounds, 1) - 1, array_length(most_common_freqs, 1)) > $1
