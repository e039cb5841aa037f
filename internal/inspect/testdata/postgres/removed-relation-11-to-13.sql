CREATE VIEW templates AS SELECT tmplname FROM pg_pltemplate;
