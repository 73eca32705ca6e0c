
DROP FUNCTION columnar.expire(regclass, boolean);
CREATE FUNCTION columnar.expire(relation regclass, dry_run boolean DEFAULT false,
                                older_than "any" DEFAULT NULL::interval)
RETURNS TABLE (relation regclass, window_start timestamptz, window_end timestamptz, rows bigint,
               stored_bytes bigint, dropped boolean)
LANGUAGE c VOLATILE ROWS 10 AS 'MODULE_PATHNAME', 'columnar_expire';
COMMENT ON FUNCTION columnar.expire IS 'drops the expired windows of a table now, and lists them';

CREATE FUNCTION columnar._upkeep_state(regclass)
RETURNS TABLE (tail_since timestamptz, waiting text)
LANGUAGE c STABLE STRICT ROWS 1 AS 'MODULE_PATHNAME', 'columnar_upkeep_state';

CREATE OR REPLACE VIEW columnar.tables AS
SELECT c.oid::regclass AS relation, figures.*, pg_relation_size(c.oid) AS file_bytes,
       pg_indexes_size(c.oid) AS index_bytes,
       CASE WHEN figures.tail_rows > 0
            THEN greatest(statement_timestamp() - state.tail_since, '0') END AS tail_age,
       state.waiting
FROM pg_class c, columnar._table_figures(c.oid) figures, columnar._upkeep_state(c.oid) state
WHERE c.relam = (SELECT oid FROM pg_am WHERE amname = 'columnar');
