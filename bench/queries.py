"""Files of named queries, in the format of workload/queries.sql."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.dataset import SHOP, WEB, Subject

_MATCH = re.compile(r"\w+ @@ MATCH_\w+ '[^']*'")


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    plain_sql: str  # For engines without MATCH.
    subject: Subject = SHOP
    dialects: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def uses_match(self) -> bool:
        return self.sql != self.plain_sql

    def sql_for(self, engine: str) -> str:
        return self.sql if engine == "columnar" else self.dialects.get(engine, self.plain_sql)


def read_queries(path: Path, subject: Subject = SHOP) -> list[Query]:
    return [_parse(entry, subject) for entry in re.split(r"(?m)^-- name: ", path.read_text())[1:]]


def _parse(entry: str, subject: Subject) -> Query:
    name, *lines = entry.splitlines()
    sql = "\n".join(line for line in lines if not line.startswith("--")).strip().rstrip(";")
    notes: dict[str, str] = dict(re.findall(r"(?m)^-- (\w+): (.*?);?$", entry))
    predicate = notes.pop("plain", None)
    return Query(name, sql, _MATCH.sub(lambda match: predicate or match[0], sql), subject, notes)


_FORESEEN = read_queries(SHOP.folder / "queries.sql")
QUERY_SETS = {
    "searches": [query for query in _FORESEEN if query.uses_match],
    "dashboards": [query for query in _FORESEEN if not query.uses_match],
    "investigation": read_queries(SHOP.folder / "investigation.sql"),
    "web": read_queries(WEB.folder / "queries.sql", WEB),
}
