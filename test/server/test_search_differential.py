"""An index never changes an answer. COLUMNAR_SEEDS=n tries more histories.

Random predicates run on a columnar table with inverted indexes, on the same table with the indexes
switched off, and on a heap table that names the parser outright.
"""

import json
import os
import random
import re

import pytest
from psycopg.sql import quote
from reference_search import matcher, readings, words
from table_checks import assert_sound, compact

from scripts.cluster import rows, value

SEEDS = range(int(os.environ.get("COLUMNAR_SEEDS", "1")))
WORDS = ["disk", "Disk", "full", "no", "not", "the", "net", "network", "kelvin", "\u212aelvin",
         "İstanbul", "istanbul", "DISK", "dısk", "Zürich", "ZÜRICH", "straße", "订单", "订单失败",
         "1.5", "10.0.0.1", "10", "v1.2", "a_b", "it's", "java.io.IOException", "100%",
         "a\\b", "🙂", "e\u0301t\u00e9", "x" * 300, "x" * 300 + "y", "\ufb01le",
         "deadbeef01", "deadbeef02", "\u01f0"]
SEPARATORS = [" ", " ", " ", ", ", ".", "-", "_", "/", "", "\n"]
PATTERNS = ["^net", "^NETWORKS?$", "^disk|ull", "k$", "^[0-9.]+$", "dis|ful",
            "rich", "x{300}y", "^.$", "订", "(?:work)?$", ""]
SETTINGS = [{"parser": "log"}, {"support_phrase": False, "stopwords": "english"},
            {"parser": "unicode", "lower_case": False}, {"parser": "english", "char_filter": "x."},
            {"parser": "chinese"}, {"parser": "none"}]
COLUMNS = "k int, body text, note varchar(4000), doc jsonb, n bigint, f float4, d numeric"


class Generator(random.Random):
    def word(self):
        return f"id{self.randrange(300)}" if self.random() < 0.1 else self.choice(WORDS)

    def text(self, most):
        parts = [part for _ in range(self.randint(0, most))
                 for part in (self.choice(SEPARATORS), self.word())]
        return "".join(parts[1:])

    def sometimes(self, item):
        return None if self.random() < 0.08 else item

    def row(self, k):
        message = self.choice([self.text(4), self.text(4), 10, 1.5, 10.0, 1e30, None, True,
                               ["disk", "full"], {"disk": 1}])
        document = self.choice([{"m": message, "a": {"b": self.text(3)}}] * 8 + [{}, [1, "m"], "m"])
        number = self.choice([self.randint(-5, 5) / 2] * 9 + ["NaN", "-0.0", "Infinity"])
        return [k, *map(self.sometimes, [self.text(6), self.text(2), json.dumps(document),
                                         self.randint(-5, 5), number, number])]

    def query(self):
        kind = self.choice(["any", "all", "phrase", "phrase", "phrase_prefix", "regexp",
                            "search"])
        text = self.choice(PATTERNS) if kind == "regexp" else self.text(3)
        if kind == "phrase":
            text += self.choice(["", "", " ~1", " ~2", " ~2+"])
        if kind == "search":
            text = self.choice(["{} -{}", "{} OR {}*", '-"{}" {}', "-({} {}"]).format(
                self.text(2), self.text(1))
        return kind, text[:-1] if kind == "phrase_prefix" else text

    def like_pattern(self):
        text = self.text(2)
        text = text[self.randint(0, 2):len(text) - self.randint(0, 2)].replace("\\", "\\\\")
        return self.choice(["%{}%"] * 4 + ["{}%", "%{}", "{}", "%{}%disk%"]).format(text)

    def comparison(self):
        column = self.choice("nfd")
        a, b = (self.choice([self.randint(-3, 3)] * 4 + [1.5, "NULL"]) for _ in range(2))
        operator = self.choice(["=", "<>", "<", "<=", ">", ">="])
        return self.choice([f"{column} {operator} {a}", f"{a} {operator} {column}",
                            f"{column} IN ({a}, {b})", f"{column} NOT IN ({a}, {b})",
                            f"{column} = ANY ('{{}}')", f"{column} IS NULL", "f >= 'NaN'"])

    def text_test(self, operand):
        pattern = quote(self.like_pattern())
        regex = self.choice(["{}", "{}|disk", "({}|net)", "^{}", "{}.*full", "{}?"]).format(
            re.sub(r"([.\\])", r"\\\1", self.word()[:20]))
        collation = self.choice(["default", "default", "C", "tr-x-icu", "und-x-icu"])
        return self.choice([
            *[f"« {like} {pattern}" for like in ("LIKE", "ILIKE", "NOT LIKE", "NOT ILIKE")],
            *[f"{case}(«) LIKE {case}({pattern})" for case in ("upper", "lower")],
            *[f"« {operator} {quote(regex)}" for operator in ("~", "~*", "!~*")],
            f"« ^@ {quote(self.word()[:5])}"]).replace("«", f'({operand}) COLLATE "{collation}"')

    def json_test(self):
        message = self.choice([self.text(1), 10, 1.50, 1e30, None, True, ["full"], {}, "disk"])
        keys = quote(self.sample(["m", "a", "b", "disk", "", None], self.randint(0, 2)))
        return self.choice([
            f"doc @> {quote(json.dumps({'m': message}))}",
            f"doc->'m' @> {quote(json.dumps(message))}",
            f"doc['m'] = {quote(json.dumps(message))}", f"doc @> {quote(json.dumps(message))}",
            f"doc->>'m' = {quote(self.choice(['10', '1.5', '10.0', 'true', str(10**30)]))}",
            f"{self.choice(['doc', 'doc[$$m$$]'])} ? {quote(self.choice(['m', 'disk', '']))}",
            f"doc {self.choice(['?|', '?&'])} {keys}", "doc->'m' IS NULL", "doc->>'m' IS NULL"])

    def predicate(self, depth=0):
        """Has « and » around each query, where a parser may be put."""
        roll = self.random()
        if depth < 3 and roll < 0.35:
            joiner = self.choice([" AND ", " OR "])
            return f"({joiner.join(self.predicate(depth + 1) for _ in range(2))})"
        if depth < 3 and roll < 0.45:
            return f"NOT ({self.predicate(depth + 1)})"
        operand = self.choice(["body", "body", "note", "doc->>'m'", "doc#>>'{a,b}'"])
        kind, text = self.query()
        subscript = self.choice(["doc['m']", "doc['a']['b']", "doc->'m'"])
        return self.choice([
            *[f"{operand} @@ «MATCH_{kind} {quote(text)}»"] * 4,
            f"{subscript} @@ «match_{kind}((SELECT {quote(self.sometimes(text))}))»",
            f"{operand} @@ {self.choice(['ANY', 'ALL'])} («ARRAY[{quote(text)}, "
            f"{quote(self.sometimes('disk'))}]::match_{kind}[]»)",
            *[self.text_test(operand)] * 4, *[self.json_test()] * 2,
            f"{operand} {self.choice(['=', '<>', '<'])} {quote(self.text(1))}",
            self.comparison(), f"k % 3 = {self.randrange(3)}"])


def insert(db, generator, keys, *tables):
    new_rows = [generator.row(k) for k in keys]
    for table in tables:
        with db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in new_rows:
                copy.write_row(row)
    return new_rows


def keys_where(db, table, predicate):
    return sorted(k for k, in db.execute(f"SELECT k FROM {table} WHERE {predicate}"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: settings.get("parser", "stop"))
def test_inverted_index(db, settings, seed):
    generator = Generator(f"{seed} {settings}")
    options = ", ".join(f"{name} = {quote(setting)}" for name, setting in settings.items())
    arguments = "".join(f", {name} => {quote(setting)}" for name, setting in settings.items()
                        if name != "support_phrase")

    def compare():
        for _ in range(int(os.environ.get("COLUMNAR_PREDICATES", "40"))):
            predicate = generator.predicate()
            expected = keys_where(db, "oracle", predicate.replace("«", "with_parser(")
                                  .replace("»", f"{arguments})"))
            bare = predicate.replace("«", "").replace("»", "")
            for enabled in ("off", "on"):
                db.execute(f"SET columnar.enable_inverted_index = {enabled}")
                assert keys_where(db, "t", bare) == expected, (bare, enabled)
            count, = db.execute(f"SELECT count(*) FROM t WHERE {bare}").fetchone()
            assert count == len(expected), bare

    db.execute(f"CREATE TABLE oracle ({COLUMNS}); CREATE TABLE t ({COLUMNS}) USING columnar")
    insert(db, generator, range(400), "oracle", "t")
    compact(db, "t")
    for keys in ("body, doc", "note, (doc['a']['b']), n, f, d"):
        db.execute(f"CREATE INDEX ON t USING inverted ({keys}) WITH ({options})")
    insert(db, generator, range(400, 500), "oracle", "t")
    compare()
    for table in ("oracle", "t"):
        db.execute(f"DELETE FROM {table} WHERE k % 7 = 0")
        db.execute(f"UPDATE {table} SET body = note, note = body WHERE k % 11 = 0")
    compare()
    compact(db, "t")
    compare()
    assert_sound(db, "t")


@pytest.mark.parametrize("seed", SEEDS)
def test_gin_and_plain_scans_agree_with_the_reference(db, seed):
    generator = Generator(seed)
    db.execute(f"CREATE TABLE t ({COLUMNS}); CREATE INDEX gin ON t USING gin (body match_ops)")
    table = insert(db, generator, range(300), "t")
    db.execute("VACUUM t")
    table += insert(db, generator, range(300, 400), "t")  # These stay in GIN's pending list.
    bodies = {k: body for k, body, *_ in table if body is not None}
    assert dict(rows(db, "SELECT k, tokenize(body) FROM t WHERE body IS NOT NULL")) == \
        {k: words(body) for k, body in bodies.items()}
    tokenized = {k: readings(body) for k, body in bodies.items()}
    for _ in range(100):
        kind, text = generator.query()
        predicate = f"body @@ MATCH_{kind} {quote(text)}"
        db.execute("RESET ALL; SET enable_bitmapscan = off")
        expected = keys_where(db, "t", predicate)
        if kind != "search":
            matches = matcher(kind, text)
            assert expected == [k for k in tokenized if matches(tokenized[k])], predicate
        db.execute("RESET ALL; SET enable_seqscan = off")
        assert keys_where(db, "t", predicate) == expected, predicate
    plan = value(db, "EXPLAIN (FORMAT JSON) SELECT k FROM t WHERE match_any(body, 'disk')")
    assert plan[0]["Plan"]["Plans"][0]["Index Name"] == "gin"
