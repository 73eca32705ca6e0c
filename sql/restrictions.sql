-- What cannot work is refused by whichever statement would bring it about.
CREATE SCHEMA restrictions;
SET search_path = restrictions, public;
SET client_min_messages = error;  -- CREATE PUBLICATION warns on a server that cannot decode.
CREATE TABLE t (id int PRIMARY KEY, at date) USING columnar;
CREATE TABLE h (id int, at date) USING heap;
CREATE TABLE p (id int, at date) PARTITION BY LIST (id);

-- BRIN
CREATE INDEX ON t USING brin (at);
\set VERBOSITY terse
CREATE INDEX CONCURRENTLY ON t USING brin (at);
CREATE INDEX h_at ON h USING brin (at);
ALTER TABLE h SET ACCESS METHOD columnar;
CREATE TABLE copied (LIKE h INCLUDING INDEXES) USING columnar;
DROP INDEX h_at;
CREATE INDEX p_at ON p USING brin (at);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1) USING columnar;
ALTER TABLE p ATTACH PARTITION t FOR VALUES IN (1);
DROP INDEX p_at;
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1) USING columnar;
CREATE INDEX ON p USING brin (at);
SELECT count(*) FROM pg_indexes WHERE schemaname = 'restrictions' AND indexdef ~ 'brin';

-- Publishing a table that is columnar
\set VERBOSITY default
CREATE PUBLICATION refused FOR TABLE t;
\set VERBOSITY terse
CREATE PUBLICATION refused FOR TABLE p WITH (publish_via_partition_root);
\set VERBOSITY sqlstate
CREATE PUBLICATION refused FOR TABLES IN SCHEMA restrictions;
CREATE PUBLICATION refused FOR ALL TABLES;
\set VERBOSITY terse
CREATE PUBLICATION heaps FOR TABLE h;
ALTER PUBLICATION heaps ADD TABLE t;
ALTER PUBLICATION heaps SET TABLE p1;

-- Making a published table columnar
ALTER TABLE h SET ACCESS METHOD columnar;
DROP TABLE p1;
ALTER PUBLICATION heaps ADD TABLE p;
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1) USING columnar;
ALTER TABLE p ATTACH PARTITION t FOR VALUES IN (1);
CREATE SCHEMA published;
ALTER PUBLICATION heaps ADD TABLES IN SCHEMA published;
CREATE TABLE published.t (id int) USING columnar;
CREATE TABLE published.t USING columnar AS SELECT 1;
ALTER TABLE t SET SCHEMA published;
CREATE UNLOGGED TABLE published.unlogged (id int) USING columnar;
ALTER TABLE published.unlogged SET LOGGED;
SELECT tablename FROM pg_publication_tables WHERE pubname = 'heaps';
DROP PUBLICATION heaps;

-- Retention and foreign keys
CREATE TABLE child (id int REFERENCES t, at date) USING columnar WITH (retention = '1 day');
\set VERBOSITY default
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

DROP SCHEMA restrictions, published CASCADE;
