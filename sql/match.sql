-- The match types and operators, on any table.
\pset null NULL

SELECT tokenize(v) AS log, tokenize(v, 'unicode') AS unicode, tokenize(v, 'english') AS english
FROM unnest(ARRAY['"POST /api/checkout HTTP/1.1" 500', 'ip是1.1.1.1', 'java.io.IOException',
                  'qid_20388 4,600 ZÜRICH', '10.0.0.1:80,blk_-12.', '', NULL]) v \gx
SELECT tokenize('The Disk', lower_case => false) AS cased, tokenize('The Disk', 'none') AS whole,
       tokenize('The Disk', stopwords => 'english') AS stopped,
       tokenize('1.5', char_filter => '.') AS filtered;

CREATE TABLE lines (k int, body varchar, doc jsonb);
INSERT INTO lines VALUES (1, 'a b c', '{"m": "Disk full"}'), (2, 'b a', '{"m": null}'),
  (3, 'a x y b', '{"m": 404}'), (4, 'a a', '{"m": {"n": "disk"}}'), (5, '', '[]'), (6, NULL, NULL);

SELECT q, array_agg(k ORDER BY k) FILTER (WHERE body @@ match_phrase(q)) AS found
FROM unnest(ARRAY['a b', 'a b ~1', 'a b ~2', 'a b ~2+', 'a a', 'a a ~9', 'b b ~9', 'a b~2', '~2',
                  'a b ~99999999999999999999', '--']) WITH ORDINALITY u (q, n), lines
GROUP BY q, n ORDER BY n;

SELECT k, body @@ MATCH_ANY 'c y' AS "any", match_all(body, 'B, A') AS "all",
       body @@ MATCH_PHRASE_PREFIX 'a x' AS prefix, body @@ MATCH_REGEXP '^[X-Z]$' AS regexp,
       body @@ with_parser(MATCH_ANY 'B', lower_case => false) AS cased,
       doc['m'] @@ MATCH_ANY 'disk 404' AS subscript, match_any(doc->>'m', 'disk 404') AS arrow
FROM lines ORDER BY k;

PREPARE search AS SELECT k FROM lines WHERE body @@ match_any($1) ORDER BY k;
EXECUTE search('c y');
EXECUTE search(NULL);

-- PostgreSQL's own operators of that name still resolve.
SELECT k, body @@ 'c' AS full_text, doc @@ '$.m == 404' AS jsonpath FROM lines WHERE k IN (1, 3);

SELECT with_parser(MATCH_PHRASE 'a: b', 'english', false, 'b, a', '"') AS bound,
       'a b' @@ 'all parser=log: B a'::match_query AS parsed;

-- Every spelling can use GIN.
CREATE INDEX lines_body ON lines USING gin (body match_ops);
CREATE INDEX lines_key ON lines USING gin ((doc->>'m') match_ops);
SET enable_seqscan = off;
EXPLAIN (COSTS OFF) SELECT k FROM lines WHERE match_all(body, 'a b') OR doc['m'] @@ MATCH_ANY 'x';
SELECT k FROM lines WHERE body @@ with_parser(MATCH_ANY 'B A', 'none') ORDER BY k;
SELECT count(*) FROM lines
WHERE body @@ match_any((SELECT string_agg('w' || g, ' ') || ' c' FROM generate_series(1, 5000) g));
RESET enable_seqscan;

-- Bad input
SELECT 'a' @@ MATCH_REGEXP 'a(';
SELECT match_regexp(body, '[' || k) FROM lines;
SELECT tokenize('a', 'klingon');
SELECT with_parser(ARRAY[1]);
SELECT 'any: a'::match_query;
SELECT 'a' @@ match_any(repeat('a ', 600000));
SELECT 'a' @@ match_phrase(repeat('a ', 1025));
SELECT 'a' @@ match_regexp(repeat('a', 4097));
SELECT tokenize('a', stopwords => repeat('a', 9000));

DROP TABLE lines;
