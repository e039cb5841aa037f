-- objects: public.with_default, public.with_check, public.with_policy, public.idle
-- fix: DROP TABLE with_default, with_check, with_policy; DROP DOMAIN idle;
CREATE TABLE with_default (b boolean DEFAULT pg_is_in_backup());
CREATE TABLE with_check (b box CHECK (b @ box '(0,0),(9,9)'));
CREATE TABLE with_policy (n int);
CREATE POLICY quiet ON with_policy USING (NOT pg_is_in_backup());
CREATE DOMAIN idle AS boolean CHECK (VALUE <> pg_is_in_backup());
