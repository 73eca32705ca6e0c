
CREATE FUNCTION columnar.table_handler(internal) RETURNS table_am_handler
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'columnar_table_handler';

CREATE ACCESS METHOD columnar TYPE TABLE HANDLER columnar.table_handler;
COMMENT ON ACCESS METHOD columnar IS 'compressed, time-ordered column storage';
