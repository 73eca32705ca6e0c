
-- Answering queries from continuous views

CREATE FUNCTION columnar.explain_rewrite(query text)
RETURNS TABLE (view regclass, chosen boolean, reason text)
AS 'MODULE_PATHNAME', 'columnar_explain_rewrite'
LANGUAGE c STRICT ROWS 10;
