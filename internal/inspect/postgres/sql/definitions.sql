-- The user's parse trees that match the pattern $1, each under the object that a restore would name.
WITH on_relations AS (
  SELECT CASE WHEN rulename <> '_RETURN' THEN 'RULE' END AS kind, ev_class AS relation, concat(ev_action, ev_qual) AS tree
  FROM pg_rewrite WHERE oid >= 16384
  UNION ALL
  SELECT 'TABLE', adrelid, adbin::text FROM pg_attrdef
  UNION ALL
  SELECT 'TABLE', conrelid, conbin::text FROM pg_constraint WHERE conbin IS NOT NULL
  UNION ALL
  SELECT 'INDEX', indexrelid, concat(indexprs, indpred) FROM pg_index WHERE indexprs IS NOT NULL OR indpred IS NOT NULL
  UNION ALL
  SELECT 'TABLE', tgrelid, tgqual::text FROM pg_trigger WHERE tgqual IS NOT NULL
  UNION ALL
  SELECT 'TABLE', polrelid, concat(polqual, polwithcheck) FROM pg_policy
), trees AS (
  SELECT coalesce(kind, CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END) AS kind,
         'pg_class'::regclass AS class, c.oid, relnamespace AS schema, relname AS name, tree
  FROM on_relations
  JOIN pg_class c ON c.oid = relation
  WHERE tree ~ $1
  UNION ALL
  SELECT 'DOMAIN', 'pg_type'::regclass, t.oid, typnamespace, typname, concat(typdefaultbin, conbin)
  FROM pg_type t
  LEFT JOIN pg_constraint ON contypid = t.oid
  WHERE typtype = 'd' AND concat(typdefaultbin, conbin) ~ $1
  UNION ALL
  SELECT 'FUNCTION', 'pg_proc'::regclass, oid, pronamespace, proname, proargdefaults::text
  FROM pg_proc
  WHERE proargdefaults::text ~ $1
)
SELECT kind, ARRAY[nspname::text, name::text],
       EXISTS (SELECT 1 FROM pg_depend WHERE classid = class AND objid = trees.oid AND deptype = 'e'), tree
FROM trees
JOIN pg_namespace n ON n.oid = schema
WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
ORDER BY trees.oid DESC -- a view goes before those that it was built on
