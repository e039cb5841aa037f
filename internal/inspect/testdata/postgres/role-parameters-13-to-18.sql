CREATE DATABASE shop;
ALTER DATABASE shop SET operator_precedence_warning = on;
ALTER ROLE master SET force_parallel_mode = off;
ALTER ROLE master IN DATABASE shop SET operator_precedence_warning = on;
