-- warns: hash-indexes
CREATE TABLE t (n int);
CREATE INDEX ON t USING hash (n);
CREATE VIEW expiry AS SELECT usename, valuntil::timestamptz FROM pg_user;
CREATE VIEW oids AS SELECT oid, relname FROM pg_class;
CREATE VIEW literal AS SELECT 'x' AS untyped;
