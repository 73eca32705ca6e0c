"""Files of named queries, in the format of workload/queries.sql."""

import re
from dataclasses import dataclass
from pathlib import Path

_MATCH = re.compile(r"\w+ @@ MATCH_\w+ '[^']*'")


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    plain_sql: str  # For engines without MATCH.

    @property
    def uses_match(self) -> bool:
        return self.sql != self.plain_sql


def read_queries(path: Path) -> list[Query]:
    return [_parse(entry) for entry in re.split(r"(?m)^-- name: ", path.read_text())[1:]]


def _parse(entry: str) -> Query:
    name, *lines = entry.splitlines()
    sql = "\n".join(line for line in lines if not line.startswith("--")).strip().rstrip(";")
    plain = re.search(r"(?m)^-- plain: (.*)", entry)
    if plain is None:
        return Query(name, sql, sql)
    predicate = plain[1]
    return Query(name, sql, _MATCH.sub(lambda _: predicate, sql))
