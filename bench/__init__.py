"""The benchmark: heap, DuckDB and columnar on the same data. See README.md."""
