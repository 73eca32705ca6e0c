
CREATE FUNCTION columnar.tail_position(relation regclass, since text DEFAULT NULL,
                                       max_rows integer DEFAULT 10000) RETURNS text
LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'columnar_tail_position';
COMMENT ON FUNCTION columnar.tail_position IS 'a place in the stream of rows committed to a table';

CREATE FUNCTION columnar.arrivals(relation regclass, since text, until text)
RETURNS TABLE (relation oid, tid tid)
LANGUAGE c STABLE STRICT ROWS 10 AS 'MODULE_PATHNAME', 'columnar_arrivals';
COMMENT ON FUNCTION columnar.arrivals IS 'the rows that were committed between two positions';
