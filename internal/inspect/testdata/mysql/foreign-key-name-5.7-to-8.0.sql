CREATE DATABASE shop;
USE shop;
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES parent (id));
RENAME TABLE child TO a_table_whose_name_leaves_no_room_for_the_suffix_of_its_keys_1;
