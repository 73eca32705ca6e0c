
-- Each function returns nothing for a relation that is not columnar, or that the user may not see.
-- The views call them once for each table, so a condition on "relation" spares the other tables.

CREATE FUNCTION columnar._table_figures(regclass)
RETURNS TABLE (rows bigint, deleted_rows bigint, segments bigint, tail_rows bigint,
               tail_bytes bigint, raw_bytes bigint, stored_bytes bigint, compression_ratio float8,
               min_time timestamptz, max_time timestamptz, write_amplification float8,
               last_error text, last_error_at timestamptz)
LANGUAGE c STABLE STRICT ROWS 1 AS 'MODULE_PATHNAME', 'columnar_table_figures';

CREATE VIEW columnar.tables AS
SELECT c.oid::regclass AS relation, figures.*, pg_relation_size(c.oid) AS file_bytes
FROM pg_class c, columnar._table_figures(c.oid) figures
WHERE c.relam = (SELECT oid FROM pg_am WHERE amname = 'columnar');
COMMENT ON VIEW columnar.tables IS 'size, time range and state of upkeep of each columnar table';

CREATE FUNCTION columnar._segment_figures(regclass)
RETURNS TABLE (segment bigint, rows bigint, deleted_rows bigint, blocks bigint, raw_bytes bigint,
               stored_bytes bigint, compression text, min_time timestamptz, max_time timestamptz,
               window_start timestamptz, level integer, written_at timestamptz)
LANGUAGE c STABLE STRICT ROWS 20 AS 'MODULE_PATHNAME', 'columnar_segment_figures';

CREATE VIEW columnar.segments AS
SELECT c.oid::regclass AS relation, figures.*
FROM pg_class c, columnar._segment_figures(c.oid) figures
WHERE c.relam = (SELECT oid FROM pg_am WHERE amname = 'columnar');
COMMENT ON VIEW columnar.segments IS 'the segments of each columnar table';

CREATE FUNCTION columnar._column_figures(regclass)
RETURNS TABLE (column_number integer, column_name text, column_type text, raw_bytes bigint,
               stored_bytes bigint, compression_ratio float8, encodings text[])
LANGUAGE c STABLE STRICT ROWS 10 AS 'MODULE_PATHNAME', 'columnar_column_figures';

CREATE VIEW columnar.columns AS
SELECT c.oid::regclass AS relation, figures.*
FROM pg_class c, columnar._column_figures(c.oid) figures
WHERE c.relam = (SELECT oid FROM pg_am WHERE amname = 'columnar');
COMMENT ON VIEW columnar.columns IS 'size and encodings of each column, over all segments';

CREATE FUNCTION columnar._recent_jobs()
RETURNS TABLE (relation regclass, kind text, state text, background boolean, pid integer,
               started_at timestamptz, finished_at timestamptz, input_segments bigint,
               output_segments bigint, rows_total bigint, rows_done bigint, bytes_written bigint,
               error text)
LANGUAGE c VOLATILE ROWS 100 AS 'MODULE_PATHNAME', 'columnar_recent_jobs';

CREATE VIEW columnar.compactions AS SELECT * FROM columnar._recent_jobs();
COMMENT ON VIEW columnar.compactions IS 'running and recent jobs of upkeep';

GRANT SELECT ON columnar.tables, columnar.segments, columnar.columns, columnar.compactions TO PUBLIC;
