CREATE FUNCTION one() RETURNS int LANGUAGE sql SET force_parallel_mode = off AS 'SELECT 1';
