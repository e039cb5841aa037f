-- Ends the sessions in the databases $1, other than $2, RDS's own and the senders of replication.
SELECT pg_terminate_backend(pid)::text
FROM pg_stat_activity
WHERE datname = ANY ($1::text[]) AND pid <> ALL ($2::int8[]) AND usename <> 'rdsadmin' AND backend_type IS DISTINCT FROM 'walsender'
