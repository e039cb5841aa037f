CREATE DATABASE shop;
SET NAMES utf8;
CREATE TABLE shop.notes (id int) COMMENT 'smile 😀';
