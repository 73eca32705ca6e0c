\echo Use "ALTER EXTENSION columnar UPDATE" to load this file. \quit
