-- What is built on a function that went from anyarray to anycompatiblearray. As in pg_upgrade,
-- only the polymorphic uses count.
WITH changed AS (
  SELECT oid
  FROM pg_proc
  WHERE oid < 16384 AND 'anyarray'::regtype = ANY (proargtypes::oid[])
    AND proname IN ('array_append', 'array_cat', 'array_prepend', 'array_remove', 'array_replace', 'array_position',
                    'array_positions', 'width_bucket')
)
SELECT ARRAY[aggfnoid::oid::regprocedure::text], 'aggregate', '', ''
FROM pg_aggregate
WHERE aggfnoid::oid >= 16384 AND aggtranstype IN ('anyarray'::regtype, 'anyelement'::regtype)
  AND EXISTS (SELECT 1 FROM changed WHERE oid IN (aggtransfn::oid, aggfinalfn::oid))
UNION ALL
SELECT ARRAY[oid::regoperator::text], 'operator', '', ''
FROM pg_operator
WHERE oid >= 16384 AND oprleft IN ('anyarray'::regtype, 'anyelement'::regtype) AND oprcode::oid IN (SELECT oid FROM changed)
