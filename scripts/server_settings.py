"""The configuration of every server that the tests start."""

TEST_SETTINGS = {
    # Its snapshots, locks and statistics would come at a moment that no test chooses.
    "autovacuum": "off",
    "columnar.debug_assertions": "on",
    # So that the small views of tests have packs too.
    "columnar.view_pack_threshold": 2,
    # The tests kill processes, never the kernel, so what was written needs no flush.
    "fsync": "off",
    "jit": "off",
    "max_prepared_transactions": 10,
    "max_worker_processes": 16,
    "wal_level": "logical",
    "wal_retrieve_retry_interval": "100ms",
}
