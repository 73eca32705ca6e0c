CREATE FUNCTION columnar.delete_history(view regclass, condition text)
RETURNS bigint AS 'MODULE_PATHNAME', 'columnar_delete_history' LANGUAGE c STRICT;
