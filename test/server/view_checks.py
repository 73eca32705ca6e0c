"""Compares continuous views with their queries."""

from collections import Counter

from scripts.cluster import rows, value

NO_REWRITE = "SET columnar.enable_view_rewrite = off"


def rounded(cell):
    """Floats are summed in another order than the query's. Everything else keeps every digit."""
    return f"{cell:.9g}" if isinstance(cell, float) else repr(cell)


def contents(connection, query):
    return Counter(tuple(map(rounded, row)) for row in rows(connection, query))


class Views:
    """The views of one test. Their queries are always answered from the tables."""

    def __init__(self, connection):
        self.connection = connection
        self.queries = {}
        connection.execute(NO_REWRITE)

    def create(self, query, options=""):
        name = f"v{len(self.queries)}"
        names = [column.name for column in self.connection.execute(query).description]
        # A query may repeat a column's name, and a view may not.
        columns = ", ".join(f'"{column}{i if column in names[:i] else ""}"'
                            for i, column in enumerate(names))
        self.connection.execute(f"CREATE VIEW {name} ({columns})"
                                f" WITH (CONTINUOUS {options and ', ' + options}) AS {query}")
        self.queries[name] = query
        return name

    def check(self, connection=None):
        if connection:
            connection.execute(NO_REWRITE)
        connection = connection or self.connection
        for name, query in self.queries.items():
            assert contents(connection, f"TABLE {name}") == contents(connection, query), query

    def after(self, *statements):
        for statement in statements:
            self.connection.execute(statement)
            self.check()

    def vacuum(self):
        """Also checks that the views then come from their states alone."""
        for name in self.queries:
            self.connection.execute("SELECT columnar.vacuum_continuous_view(%s)", [name])
            assert scan_counts(self.connection, name)[1] == 0, self.queries[name]
        self.check()


def scan_counts(connection, source):
    """How many states reading it takes from storage, and how many it computes from the table."""
    def walk(node):
        yield node
        for child in node.get("Plans", []):
            yield from walk(child)

    plan = value(connection, f"EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM {source}")[0]["Plan"]
    scan = next(node for node in walk(plan) if "States Stored" in node)
    return scan["States Stored"], scan["States Recomputed"]


def state_of(connection, view):
    return value(connection,
                 "SELECT state FROM columnar.continuous_views WHERE view = %s::regclass", view)
