-- One line for each object of the user's, in words that do not change with the version. Definitions
-- that each version prints in its own way, such as a view's, go by their name alone. $1 is left out.
WITH members AS (SELECT classid, objid FROM pg_depend WHERE deptype = 'e'),
relations AS (
  SELECT oid, relkind FROM pg_class
  WHERE oid >= 16384 AND relpersistence <> 't' AND relkind IN ('r', 'p', 'v', 'm', 'S', 'f', 'c')
    AND ('pg_class'::regclass, oid) NOT IN (SELECT * FROM members)
)
SELECT format('%s in %I', object, current_database()) FROM (
  SELECT format('relation %s', oid::regclass) FROM relations
  UNION ALL
  SELECT format('column %s.%I %s%s', attrelid::regclass, attname, format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN ' not null' END)
  FROM pg_attribute JOIN relations r ON r.oid = attrelid
  WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'p')
  UNION ALL
  SELECT format('index %s', indexrelid::regclass) FROM pg_index JOIN relations r ON r.oid = indrelid
  UNION ALL
  SELECT format('constraint %I on %s', conname, conrelid::regclass)
  FROM pg_constraint JOIN relations r ON r.oid = conrelid WHERE contype IN ('c', 'f', 'x') AND conislocal
  UNION ALL
  SELECT format('trigger %I on %s', tgname, tgrelid::regclass)
  FROM pg_trigger t JOIN relations r ON r.oid = tgrelid
  WHERE NOT tgisinternal AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_trigger'::regclass AND objid = t.oid AND refclassid = classid)
  UNION ALL
  SELECT format('function %s, with the hash %s', oid::regprocedure, left(md5(prosrc), 8))
  FROM pg_proc p
  WHERE oid >= 16384 AND ('pg_proc'::regclass, oid) NOT IN (SELECT * FROM members)
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'i')
  UNION ALL
  SELECT format('value %L of %s', enumlabel, enumtypid::regtype) FROM pg_enum WHERE ('pg_type'::regclass, enumtypid) NOT IN (SELECT * FROM members)
  UNION ALL
  SELECT format('extension %I', extname) FROM pg_extension WHERE extname NOT LIKE 'rds%'
  UNION ALL
  SELECT format('role %I', rolname) FROM pg_roles WHERE rolname !~ '^(pg_|rds)'
  UNION ALL
  SELECT format('subscription %I', subname)
  FROM pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database() AND subname <> $1::text AND subname NOT LIKE 'rds%'
) objects (object)
