"""Finds how a log writes its timestamps, and teaches the database to read them."""

import datetime
import re
from collections.abc import Sequence

from psycopg import sql

from scripts.cluster import Connection

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d:\d\d:\d\d"

# A regular expression that Python and PostgreSQL read alike, and its template for to_timestamp.
_FORMATS = [
    (r"\d{4}[-/]\d\d[-/]\d\d[ T-]\d\d[:.]\d\d[:.]\d\d", 'YYYY-MM-DD"T"HH24:MI:SS'),
    (rf"\d\d/{_MONTH}/\d{{4}}:{_CLOCK}", "DD/Mon/YYYY:HH24:MI:SS"),
    (rf"{_MONTH} +\d\d? {_CLOCK} \d{{4}}(?!\d)", "Mon DD HH24:MI:SS YYYY"),
    (rf"{_MONTH} +\d\d? {_CLOCK}", "Mon DD HH24:MI:SS"),
    (rf"\d\d/\d\d/\d\d {_CLOCK}", "YY/MM/DD HH24:MI:SS"),
    (r"^\d{6} \d{6}", "YYMMDD HH24MISS"),
]

_FUNCTION = """
CREATE FUNCTION line_time(line text) RETURNS timestamptz
LANGUAGE plpgsql IMMUTABLE AS {body}
"""
_BODY = """
BEGIN
    RETURN to_timestamp({prefix} || substring(line FROM {pattern}) || ' +00', {template});
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END
"""


def create_line_time(connection: Connection, sample: Sequence[str]) -> bool:
    """Creates line_time(text), which gives NULL for a line with no timestamp, and takes UTC.

    Returns whether the sample has timestamps in a known format.
    """
    def lines_with(pattern: str) -> int:
        return sum(re.search(pattern, line) is not None for line in sample)

    pattern, template = max(_FORMATS, key=lambda entry: lines_with(entry[0]))
    prefix = ""
    if "YY" not in template:
        prefix, template = f"{datetime.date.today().year} ", f"YYYY {template}"
    body = sql.SQL(_BODY).format(prefix=prefix, pattern=pattern, template=f"{template} TZH")
    connection.execute(sql.SQL(_FUNCTION).format(body=body.as_string(connection)))
    return lines_with(pattern) > 0
