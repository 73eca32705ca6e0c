"""Looking at the plans and counters of columnar scans."""

PARALLEL = {"max_parallel_workers_per_gather": "2", "parallel_setup_cost": "0",
            "parallel_tuple_cost": "0", "min_parallel_table_scan_size": "0"}
FATES = ["Skipped by Zone Map", "Skipped by Bloom Filter", "Skipped by Inverted Index",
         "Skipped by Limit", "Deleted", "Filtered", "Kept"]


def apply_settings(db, settings):
    """Leaves the session with these settings and no others."""
    db.execute("RESET ALL;" + "".join(f"SET {name} = '{to}';" for name, to in settings.items()))


def nodes_of(node):
    yield node
    for child in node.get("Plans", []):
        yield from nodes_of(child)


def analyzed_nodes(db, query):
    explained = db.execute(f"EXPLAIN (ANALYZE, FORMAT JSON) {query}").fetchone()[0]
    return list(nodes_of(explained[0]["Plan"]))


def scans_of(db, query):
    """The query's columnar scans under EXPLAIN ANALYZE, whose counters must add up."""
    scans = [node for node in analyzed_nodes(db, query)
             if node.get("Custom Plan Provider") == "ColumnarScan"]
    for scan in scans:
        assert scan["Rows Considered"] == sum(scan[f"Rows {fate}"] for fate in FATES)
    return scans


def scan_of(db, query):
    (scan,) = scans_of(db, query)
    return scan


def fates(scan):
    """The counters that are not zero."""
    return {fate: scan[f"Rows {fate}"] for fate in FATES if scan[f"Rows {fate}"]}
