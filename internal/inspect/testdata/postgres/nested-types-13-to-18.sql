-- also: aclitem-columns
CREATE DATABASE "it's = a ""db""";
\connect -reuse-previous=on "dbname='it\'s = a ""db""'"
CREATE SCHEMA "a.b";
CREATE DOMAIN callback AS regproc;
CREATE DOMAIN callbacks AS callback[];
CREATE TYPE span AS RANGE (subtype = regconfig, subtype_opclass = oid_ops);
CREATE TYPE inner_row AS (n int, f callbacks);
CREATE TYPE outer_row AS (r inner_row[]);
CREATE TABLE "a.b"."t""1%s" ("c.1" outer_row, s span, fine regclass, dropped regproc, acl aclitem[]);
ALTER TABLE "a.b"."t""1%s" DROP COLUMN dropped;
CREATE TABLE parted (id int, f regoper) PARTITION BY RANGE (id);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES FROM (0) TO (10);
CREATE TABLE parent (f regnamespace);
CREATE TABLE child () INHERITS (parent);
CREATE INDEX ON parent (f);
CREATE TABLE plain (id oid);
CREATE INDEX by_expression ON plain ((id::regproc));
CREATE MATERIALIZED VIEW stored AS SELECT 'now'::regproc AS f;
\connect template1
CREATE TABLE in_template (l pg_locks, f regdictionary);
