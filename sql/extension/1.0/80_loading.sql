
CREATE FUNCTION columnar.load_log_file(
    relation regclass, path text, line_column name DEFAULT NULL, number_column name DEFAULT NULL,
    path_column name DEFAULT NULL, encoding name DEFAULT NULL)
RETURNS bigint LANGUAGE c VOLATILE AS 'MODULE_PATHNAME', 'columnar_load_log_file';
COMMENT ON FUNCTION columnar.load_log_file IS 'loads a file on the server, a line a row';
