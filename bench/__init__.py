"""The benchmark: heap, DuckDB, ClickHouse and columnar on the same data."""
