-- objects: public.age_of, public.moment, public.casts
CREATE FUNCTION age_of(abstime) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE DOMAIN moment AS abstime;
CREATE VIEW casts AS SELECT now()::abstime::text AS t;
