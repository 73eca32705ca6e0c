
CREATE FUNCTION columnar.compact(relation regclass) RETURNS void
LANGUAGE c VOLATILE STRICT AS 'MODULE_PATHNAME', 'columnar_compact';
COMMENT ON FUNCTION columnar.compact IS 'compacts a table now, without blocking readers or writers';

CREATE FUNCTION columnar.expire(relation regclass, dry_run boolean DEFAULT false)
RETURNS TABLE (relation regclass, window_start timestamptz, window_end timestamptz, rows bigint,
               stored_bytes bigint, dropped boolean)
LANGUAGE c VOLATILE STRICT ROWS 10 AS 'MODULE_PATHNAME', 'columnar_expire';
COMMENT ON FUNCTION columnar.expire IS 'applies the retention of a table now, and lists the windows';

CREATE FUNCTION columnar.verify(relation regclass)
RETURNS TABLE (relation regclass, place text, problem text)
LANGUAGE c VOLATILE STRICT ROWS 1 AS 'MODULE_PATHNAME', 'columnar_verify';
COMMENT ON FUNCTION columnar.verify IS 'reads and checks all of a table; one row for each problem';
