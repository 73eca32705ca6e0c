"""A table of awkward values, and seeded random queries on it with {t} for its name."""

COLUMNS = """
    id int, at timestamptz, local timestamp, day date, tag int, small int2, big int8,
    real4 float4, real8 float8, amount numeric, flag bool, level text, code varchar(20) COLLATE "C",
    line text, name text COLLATE "en-x-icu", trace uuid, doc jsonb"""

# The times cross Europe's change to summer time. Sums of the floats are exact in any order.
ROWS = """
SELECT g, at, at AT TIME ZONE 'UTC', (at AT TIME ZONE 'UTC')::date,
    nullif(g / 700 %% 23, 7),
    nullif(h %% 11 - 5, 4),
    CASE WHEN h %% 5003 = 0 THEN 9223372036854775807 WHEN h %% 13 > 0 THEN h %% 100000 - 300 END,
    CASE WHEN h %% 17 > 0 THEN (h %% 64 - 20) / 4.0 END,
    CASE WHEN h %% 499 < 4 AND g > 9000 THEN ('{NaN,Infinity,-Infinity,-0}'::float8[])[1 + h %% 499]
         WHEN h %% 19 > 0 THEN (h %% 4000 - 1000) / 8.0 END,
    round(h %% 50 / 10.0, (h %% 3)::int),
    nullif(h %% 3, 2) = 1,
    ('{INFO,INFO,INFO,WARN,ERROR,"",NULL}'::text[])[1 + h %% 7],
    'c' || g / 40,
    CASE h %% 6 WHEN 0 THEN 'GET /cart/' || h %% 900 || ' 200'
                WHEN 1 THEN 'connection refused by 10.0.0.' || h %% 9
                WHEN 2 THEN 'Timeout after ' || h %% 70 || ' ms, 100%%_done'
                WHEN 3 THEN 'ZÜRICH user ' || md5(g::text)
                WHEN 4 THEN 'disk full' END,
    ('{a,B,é,Z,ab,Ä}'::text[])[1 + h %% 6],
    md5((g / 3)::text)::uuid,
    CASE WHEN g > 17000 AND h %% 41 < 5
         THEN ('{"[\\"route\\", 1]","\\"route\\"",null,NULL,7}'::jsonb[])[1 + h %% 41]
         ELSE jsonb_build_object('status', 200 + 100 * (h %% 4), 'route', '/r' || h %% 5,
                  'net', jsonb_build_object('bytes', g, 'peer', 'p' || h %% 3),
                  'mixed', ('{1,"\\"1\\"",1.50,"null",true,"[1, 2]","{}"}'::jsonb[])[1 + h %% 7])
              || CASE WHEN h %% 9 = 0 THEN '{"user": "u1"}'::jsonb ELSE '{}' END END
FROM generate_series(%s::int, %s::int) g,
    LATERAL (SELECT hashint4(g)::int8 & 2147483647 AS h) hashed,
    LATERAL (SELECT CASE WHEN g > 17000 AND h %% 997 = 0 THEN NULL
                         WHEN g > 17000 AND h %% 997 = 1 THEN 'infinity'
                         ELSE '2026-03-27Z'::timestamptz + (g / 2 * 37 - h %% 2) * interval '1 s'
                    END AS at) timed"""

COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]
ZONES = ["UTC", "Europe/Berlin", "Asia/Kolkata", "America/St_Johns"]
BUCKETS = [
    "date_trunc('minute', at)", "date_trunc('hour', at)", "date_trunc('day', at)",
    "date_trunc('week', local)", "date_trunc('day', at, 'Europe/Berlin')", "at::date",
    "time_bucket('7 min', at)", "time_bucket('1 day', at, 'Europe/Berlin')",
    "date_bin('90 min', least(at, '2030-01-01'), '2001-01-01')",
    "floor(extract(epoch from at)/3600)*3600", "extract(hour from at)", "date_part('dow', local)",
    "id / 1000 * 1000"]
JSON_TEXTS = ["doc->>'route'", "doc->>'status'", "doc->>'mixed'", "doc->>'user'", "doc->>'none'",
              "doc#>>'{net,peer}'", "doc->'net'->>'peer'", "doc#>>'{mixed,0}'", "doc->>0"]
JSON_VALUES = ["doc->'mixed'", "doc['status']", "doc['net']['peer']", "doc#>'{route}'"]
JSON_PATTERNS = ['{"status": 500}', '{"status": 500.0}', '{"route": "/r1", "user": "u1"}', "{}",
                 '{"net": {"peer": "p2"}}', '{"mixed": [2]}', '{"mixed": 1}', '{"mixed": {}}',
                 '{"mixed": null}', '{"mixed": true}', '["route"]', '"route"', '{"status": "500"}']
LIKE_PATTERNS = ["%refused%", "GET%", "%200", "%/cart/1_ %", "%", "", "%zürich%", "Z_RICH%",
                 "%timeout%MS%", "%100\\%\\_d%", "disk full", "%0.0.3%", "%a%b%c%", "%ser 1%"]
REGULAR_EXPRESSIONS = ["r.fused", "refusedx? by", "^GET /cart/[1-3]{2} 200$", "disk|Timeout",
                       "(disk|net) fulll*", "10\\.0\\.0\\.\\d", "(?i)DISK FULL", "RICH+ user"]


class RandomQueries:
    def __init__(self, generator):
        self.random = generator

    def pick(self, *choices):
        """One of the choices; one that is a function is called."""
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def some(self, make, least, most):
        return [make() for _ in range(self.random.randint(least, most))]

    def moment(self):
        day = self.pick("03-26", "03-27", "03-28", "03-29", "03-30", "04-01", "04-02")
        text = f"'2026-{day} {self.pick('00:00', '01:30', '02:30', '14:07:31')}'"
        return self.pick(f"{text}::timestamptz", f"{text}::timestamptz", f"{text}::timestamp",
                         f"{text}::date", f"now() - (now() - {text})",
                         f"(SELECT {text}::timestamptz)")

    def integer(self):
        return self.pick(
            "id", "tag", "small", "big", "(doc->>'status')::int", "(doc#>'{net,bytes}')::int8",
            "length(line)", "added", "flag::int", "real4::int",
            lambda: f"({self.integer()} {self.pick('+', '-', '*', '%', '/')} "
                    f"{self.pick('3', '-1', '1000', 'tag', 'nullif(small, 0)')})",
            lambda: f"coalesce({self.integer()}, {self.pick('0', 'id')})",
            lambda: f"CASE WHEN {self.condition()} THEN {self.integer()} ELSE -1 END",
            "CASE WHEN small <> 0 THEN 100 / small END",
            "CASE level WHEN 'WARN' THEN 1 WHEN 'ERROR' THEN 2 END")

    def real(self):
        return self.pick("real4", "real8", "(real4 * 2::float4)", "(real8 - real4)",
                         "small::float8")

    def text(self):
        return self.pick("level", "code", "line", "name", "lower(level)", "left(line, 4)",
                         "coalesce(level, code)", self.pick(*JSON_TEXTS), self.pick(*JSON_TEXTS),
                         "CASE WHEN flag THEN level ELSE 'off' END")

    def test(self):
        compare = self.pick(*COMPARISONS)
        number = self.pick("0", "3", "-2", "500", "9000", "20000", "NULL", "(SELECT 12)", "1.5")
        word = self.pick("'WARN'", "''", "'c210'", "'/r2'", "'500'", "'b'", "'1'", "'disk full'")
        negate = self.pick("", "", "NOT ")
        return self.pick(
            lambda: f"{self.integer()} {compare} {number}",
            lambda: f"{number} {compare} {self.pick('id', 'tag', 'big')}",
            lambda: f"{self.integer()} {compare} {self.integer()}",
            lambda: f"{self.integer()} {negate}IN (1, 3, 400, {number})",
            lambda: f"{self.real()} {compare} " + self.pick("0", "2.25", "'NaN'", "'Infinity'"),
            lambda: f"{self.pick('at', 'at', 'local', 'day')} {compare} {self.moment()}",
            lambda: f"at {negate}BETWEEN {self.moment()} AND {self.moment()}",
            lambda: f"{self.text()} {compare} {word}",
            lambda: f"{self.text()} {negate}IN ('ERROR', 'c7', {word})",
            lambda: f"line {negate}{self.pick('LIKE', 'ILIKE')} '{self.pick(*LIKE_PATTERNS)}'",
            lambda: f"{self.pick(self.text, self.integer, 'at', 'doc')} IS {negate}NULL",
            f"line @@ {self.pick('MATCH_ANY', 'MATCH_ALL', 'MATCH_PHRASE')} "
            + self.pick("'connection refused'", "'full disk'", "'200 zürich'"),
            f"trace {self.pick('=', '=', '>')} md5('{self.random.randrange(8000)}')::uuid",
            f"doc @> '{self.pick(*JSON_PATTERNS)}'", "doc->'net' @> '{\"peer\": \"p1\"}'",
            "doc ? " + self.pick("'user'", "'route'", "'none'"),
            f"doc {self.pick('?|', '?&')} '{{user,route}}'",
            f"{self.pick(*JSON_VALUES)} = " + self.pick("'300'", "'\"p1\"'", "'1.5'"),
            f"amount {compare} 2.5", "flag", "code LIKE 'c31%'",
            f"line ~ '{self.pick(*REGULAR_EXPRESSIONS)}'",
            "(small <> 0 AND 10 / small > 2)", "tag NOT IN (SELECT generate_series(2, 9))")

    def condition(self):
        return self.pick(
            self.test, self.test, self.test, self.test, self.test,
            lambda: f"({self.condition()} {self.pick('AND', 'OR')} {self.condition()})",
            lambda: f"NOT ({self.condition()})",
            lambda: f"(({self.test()}) IS {self.pick('TRUE', 'NOT TRUE', 'FALSE', 'UNKNOWN')})")

    def key(self):
        return self.pick("tag", "level", "flag", "amount", "real8", "name", "trace", "day",
                         self.integer, self.text, self.pick(*BUCKETS), self.pick(*BUCKETS),
                         self.pick(*JSON_VALUES), lambda: f"({self.test()})")

    def aggregate(self):
        extreme = self.pick("min", "max")
        call = self.pick(
            "count(*)", "count(*)", lambda: f"count({self.key()})",
            lambda: f"{self.pick('sum', 'avg', 'min', 'max')}({self.integer()})",
            lambda: f"{self.pick('sum', 'avg', 'min', 'max', 'stddev')}({self.real()})",
            lambda: f"{extreme}({self.pick('at', 'day', 'amount', self.text)})",
            lambda: f"count(DISTINCT {self.key()})",
            self.pick("sum(amount)", "bool_and(flag)", "bool_or(flag)", "variance(small)"),
            self.pick("last(line, at)", "first(id, at)", "approx_count_distinct(code)"))
        return call + self.pick("", "", "", lambda: f" FILTER (WHERE {self.condition()})")

    def order(self):
        key = self.pick("at", "at", "at", "big", "real8", "tag", "code", "trace", "name",
                        "(doc->>'status')::int", "id % 10")
        return key + self.pick("", " DESC") + self.pick("", "", " NULLS FIRST", " NULLS LAST")

    def query(self):
        """A query, and whether the order of its rows is defined."""
        source = " FROM {t} WHERE " + (" AND ".join(self.some(self.condition, 0, 2)) or "true")
        keys = self.some(self.key, 0, 2)
        listed = ", ".join(keys or ["tag"])
        grouping = " GROUP BY " + ", ".join(keys) if keys else ""
        limit = (f" LIMIT {self.pick(1, 10, 10, 300, 9000, '(SELECT 7)')}"
                 f" OFFSET {self.pick(0, 0, 5)}")
        aggregates = ", ".join(keys + self.some(self.aggregate, 1, 3))
        return self.pick(
            (f"SELECT {aggregates}{source}{grouping}", False),
            (f"SELECT {aggregates}{source}{grouping}", False),
            (f"SELECT {aggregates}{source}{grouping} HAVING count(*) > 3", False),
            (f"SELECT id, {listed}{source} AND id % 16 = 0", False),
            (f"SELECT DISTINCT {listed}{source}", False),
            (f"SELECT id, {listed}{source} ORDER BY {self.order()}, id{limit}", True),
            (f"SELECT id, label{source.replace('{t}', '{t} JOIN tags USING (tag)')} "
             f"ORDER BY {self.order()}, id{limit}", True),
            (f"SELECT DISTINCT ON ({listed}) id, line{source} "
             f"ORDER BY {listed}, {self.order()}, id", False),
            (f"SELECT {listed}, {self.pick('first', 'last')}(id, at){source} GROUP BY {listed}",
             False),
            (f"SELECT label, found FROM (SELECT label, tag AS wanted FROM tags LIMIT 3) few, "
             f"LATERAL (SELECT {self.aggregate()} AS found{source} AND tag = wanted) each", False))
