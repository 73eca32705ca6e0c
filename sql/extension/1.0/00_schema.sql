\echo Use "CREATE EXTENSION columnar" to load this file. \quit

CREATE SCHEMA columnar;
GRANT USAGE ON SCHEMA columnar TO PUBLIC;
