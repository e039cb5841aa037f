-- Reads the slot $1 without consuming it. In pgoutput's messages, the first byte O marks a transaction
-- that was applied from elsewhere, C its commit, and I, U, D and T its rows.
WITH transactions AS (
  SELECT bool_or(kind = 'O') AS forwarded, bool_or(kind IN ('I', 'U', 'D', 'T')) AS has_rows, max(lsn) FILTER (WHERE kind = 'C') AS ended
  FROM pg_logical_slot_peek_binary_changes($1::text::name, NULL, NULL, 'proto_version', '1', 'publication_names', $2::text),
       LATERAL (SELECT chr(get_byte(data, 0))) k (kind)
  GROUP BY xid::text
), bounds AS (
  SELECT max(ended) FILTER (WHERE forwarded) AS last_forwarded, min(ended) FILTER (WHERE has_rows AND NOT forwarded) AS first_own FROM transactions
)
SELECT last_forwarded::text, first_own::text, coalesce(first_own < last_forwarded, false) FROM bounds
