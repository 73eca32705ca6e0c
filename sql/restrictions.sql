-- What cannot work is refused by whichever statement would bring it about.
CREATE SCHEMA restrictions;
SET search_path = restrictions, public;
SET client_min_messages = error;
CREATE TABLE t (id int PRIMARY KEY, at date) USING columnar;
CREATE TABLE h (id int, at date) USING heap;
CREATE TABLE p (id int, at date) PARTITION BY LIST (id);

-- Retention and foreign keys
CREATE TABLE child (id int REFERENCES t, at date) USING columnar WITH (retention = '1 day');
ALTER TABLE t SET (retention = '1 day');
\set VERBOSITY terse
DROP TABLE child;
ALTER TABLE t SET (retention = '1 day');
CREATE TABLE child (id int REFERENCES t);
ALTER TABLE h ADD FOREIGN KEY (id) REFERENCES t NOT VALID;
CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree, at date) USING columnar
WITH (retention = '1 day');
ALTER TABLE p ADD PRIMARY KEY (id);
ALTER TABLE h ADD FOREIGN KEY (id) REFERENCES p;
ALTER TABLE p ATTACH PARTITION t FOR VALUES IN (1);
ALTER TABLE p SET (retention = '1 day');

DROP SCHEMA restrictions CASCADE;
