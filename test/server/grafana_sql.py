"""Expands a panel's SQL as Grafana does: variables first, then macros, wherever they stand."""

import re
from urllib.parse import quote


def _percent_encode(choice):
    """Of a text, or of the list of a variable with several values."""
    return quote(choice if isinstance(choice, str) else "{" + ",".join(choice) + "}", safe="")


_FORMATS = {"percentencode": _percent_encode}


def expand(sql, variables, start, end, seconds, timescaledb=False):
    """`seconds` is the panel's interval. An unknown variable, format or macro is a KeyError."""
    def group(column, interval):
        width = int(interval.strip("'").removesuffix("s"))
        return (f"time_bucket('{width:.3f}s',{column})" if timescaledb
                else f"floor(extract(epoch from {column})/{width})*{width}")

    macros = {
        "__time": lambda column: f'{column} AS "time"',
        "__timeFilter": lambda column: f"{column} BETWEEN '{start}' AND '{end}'",
        "__timeFrom": lambda _: f"'{start}'",
        "__timeTo": lambda _: f"'{end}'",
        "__timeGroupAlias": lambda *arguments: f'{group(*arguments)} AS "time"',
    }
    sql = re.sub(r"\$\{(\w+):(\w+)\}", lambda use: _FORMATS[use[2]](variables[use[1]]), sql)
    sql = sql.replace("$__interval", f"{seconds}s")
    return re.sub(r"\$(\w+)\(([^)]*)\)",
                  lambda call: macros[call[1]](*map(str.strip, call[2].split(","))), sql)
