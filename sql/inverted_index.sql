-- Creating inverted indexes, and how predicates take on their parser.
CREATE TABLE logs (k int, body text, doc jsonb) USING columnar;
INSERT INTO logs VALUES (1, 'java.io.IOException', '{"m": "a.b"}'), (2, 'io error', '{"m": "b"}');
CREATE VIEW io AS SELECT k, body AS line FROM logs WHERE body @@ MATCH_ANY 'io';
CREATE FUNCTION find(q text) RETURNS SETOF int STABLE LANGUAGE sql
AS 'SELECT k FROM logs WHERE body @@ match_any(q)';
PREPARE cached AS SELECT array_agg(k ORDER BY k) FROM io;
EXECUTE cached;

CREATE INDEX logs_text ON logs USING inverted (body, (doc->>'m')) WITH (parser = 'unicode');
EXECUTE cached;

-- Each of these finds only row 2.
SELECT k FROM logs WHERE match_any(body, 'i' || 'o');
SELECT k FROM logs WHERE doc['m'] @@ MATCH_ANY 'b';
SELECT k FROM logs WHERE body @@ ANY (ARRAY[MATCH_ANY 'io', 'java']);
SELECT k FROM (SELECT k, doc->'m' AS m FROM logs OFFSET 0) s WHERE m @@ MATCH_ANY 'b';
WITH c AS MATERIALIZED (SELECT * FROM logs) SELECT k FROM c WHERE body @@ MATCH_ANY 'io';
SELECT k FROM logs JOIN (VALUES (1), (2)) v (k) USING (k) WHERE body @@ MATCH_ANY 'io';
SELECT k FROM (SELECT k, body FROM logs UNION SELECT 3, 'x') u WHERE body @@ MATCH_ANY 'io';
SELECT k FROM logs l WHERE EXISTS (SELECT WHERE l.body @@ MATCH_ANY 'io');
SELECT min(k) AS k FROM logs GROUP BY body HAVING body @@ MATCH_ANY 'io';
SELECT k FROM find('io') k;
UPDATE logs SET k = k WHERE body @@ MATCH_ANY 'io' RETURNING k;

-- An explicit parser wins, and other expressions have the default one.
SELECT count(*) FROM logs WHERE body @@ with_parser(MATCH_ANY 'io');
SELECT count(*) FROM logs WHERE body || '' @@ MATCH_ANY 'io';

ALTER INDEX logs_text RESET (parser);
EXECUTE cached;

-- What is refused
CREATE INDEX second ON logs USING inverted (body) WITH (lower_case = false);
CREATE INDEX second ON logs USING inverted (body) WITH (support_phrase = false);
ALTER INDEX second SET (parser = 'english');
CREATE INDEX ON logs USING inverted (k) WITH (parser = 'klingon');
CREATE INDEX ON logs USING inverted (k) WITH (parsers = 'log');
CREATE INDEX ON logs USING inverted (lower(body));
CREATE INDEX ON logs USING inverted (body) WHERE k > 0;
CREATE UNIQUE INDEX ON logs USING inverted (k);

-- On a heap table the index only sets the parser.
DROP INDEX second;
ALTER INDEX logs_text SET (parser = 'unicode');
ALTER TABLE logs SET ACCESS METHOD heap;
INSERT INTO logs VALUES (3, 'io');
EXECUTE cached;
ALTER TABLE logs SET ACCESS METHOD columnar;
EXECUTE cached;

-- Partitions of any kind take their parent's parser.
CREATE TABLE parted (k int, body text) PARTITION BY LIST (k);
CREATE INDEX ON parted USING inverted (upper(body));
CREATE INDEX ON parted USING inverted (body) WITH (lower_case = false);
CREATE INDEX ON parted USING inverted (body);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1) USING columnar;
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES IN (2) USING heap;
INSERT INTO parted VALUES (1, 'Disk'), (1, 'disk'), (2, 'Disk'), (2, 'disk');
SELECT * FROM parted WHERE body @@ MATCH_ANY 'Disk' ORDER BY k;

DROP VIEW io;
DROP FUNCTION find;
DROP TABLE logs, parted;
