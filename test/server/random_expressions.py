"""Seeded random expressions over the columns at hand.

A form such as "length({text})" names the kinds of its operands, or a list of WORDS. A constant
between « and » becomes a parameter where the query is prepared. Only FAILING_FORMS can fail.

Kinds are types, but for these: `int` is far from any overflow and `wide` is not; sums of `real` are
exact in any order and those of `float` are not; `line` is the text that has an inverted index;
`icu` and `folded` have an ICU collation, which for `folded` ignores case; `padded` is char(n).
"""

import re
from dataclasses import dataclass

# How far SQL defines a value. An OPEN one, such as a group's key, is any of several that are equal
# (0 and -0, 1.0 and 1.00), so it may be compared but not computed with. A ROUNDED one depends on
# the order of a sum, so it may only be shown.
EXACT, OPEN, ROUNDED = "exact", "open", "rounded"
KINDS_WITH_SPELLINGS = {"real", "float", "numeric", "span", "padded", "folded", "json", "doc"}
NARROWER_KIND = {"text": "line", "float": "real", "wide": "int"}


@dataclass(frozen=True)
class Value:
    sql: str
    kind: str
    defined: str = EXACT

    def as_one_of_its_equals(self):
        return Value(self.sql, self.kind, OPEN if self.kind in KINDS_WITH_SPELLINGS else EXACT)


def quoted(*texts):
    return [f"'{text}'" for text in texts]


WORDS = {
    "compare": ["=", "<>", "<", "<=", ">", ">="],
    "not": ["", "", "NOT "],
    "number": ["0", "3", "-2", "«500»", "«9000»", "20000", "«2»", "(SELECT 12)", "1.5", "NULL"],
    "count": ["0", "1", "2", "«4»", "13", "-2"],
    "word": [*quoted("WARN", "", "/r2", "500", "b", "1", "disk full", "a"), "«'c210'::text»"],
    "instant": quoted(*(f"2026-{day} {time}" for time in ["00:00", "01:30", "02:30", "14:07:31"]
                        for day in ["03-26", "03-28", "03-29", "03-30", "04-01", "04-02"])),
    "moment": ["{instant}::timestamptz", "«{instant}::timestamptz»", "{instant}::timestamp",
               "{instant}::date", "now() - (now() - {instant})", "(SELECT {instant}::timestamptz)"],
    "unit": quoted("second", "minute", "hour", "hour", "day", "week", "month"),
    "field": ["hour", "minute", "dow", "day", "doy", "week", "year", "second", "epoch"],
    "step": [f"interval '{step}'" for step in ["90 min", "1 day", "-1 mon", "1 day 0.5 s"]],
    "like": quoted("%refused%", "GET%", "%200", "%/cart/1_ %", "%", "", "%zürich%", "Z_RICH%",
                   "%timeout%MS%", r"%100\%\_d%", "disk full", "%0.0.3%", "%a%b%c%", "c31%"),
    # Among them are those where PostgreSQL's longest match is not the first one that fits.
    "regex": quoted("r.fused", "refusedx? by", "^GET /cart/[1-3]{2} 200$", "disk|Timeout", "[0-9]+",
                    "(disk|net) fulll*", r"10\.0\.0\.(\d)", "(?i)DISK FULL", "RICH+ user", "x*", "",
                    "c|co|conn", "(a|ab)(c|bcd)?", r"(\d+?)(\d*)", r"\w+", r"\s(\S+)$", "ms,.1",
                    "^1", r"\mu\w*", r"(.)\1", "[[:upper:]]+", r"after (\d+) ms", "e(?=r)", "ü.",
                    "[0-9a-f]{32}|[0-9]+", r"(x)?\d", "[^ ]*$", r"\d\y"),
    "replacement": quoted("?", "", r"<\1>", r"\&\&", r"é\\"),
    "flags": quoted("g", "g", "", "gi", "n"),
    "separator": quoted(" ", "/", ".", "", "t ", "Ü"),
    "contained": quoted(
        '{"status": 500}', '{"status": 500.0}', '{"route": "/r1", "user": "u1"}', "{}",
        '{"net": {"peer": "p2"}}', '{"mixed": [2]}', '{"mixed": 1}', '{"mixed": {}}',
        '{"mixed": null}', '{"mixed": true}', '["route"]', '"route"', '{"status": "500"}'),
    "key": quoted("route", "status", "mixed", "user", "none"),
    "match": ["MATCH_ANY", "MATCH_ALL", "MATCH_PHRASE"],
    "terms": quoted("connection refused", "full disk", "200 zürich"),
    "truth": ["TRUE", "NOT TRUE", "FALSE", "UNKNOWN"],
}

FORMS = {
    "int": [
        "({int} + {int})", "({int} - 3)", "({int} % 1000 * 1000)", "({int} / -1)", "({int} % 7)",
        "({int} / 1000 * 1000)", "({int} / nullif({int}, 0))", "abs({int})", "({wide} % 1000)::int",
        "coalesce({int}, 0)", "greatest({int}, {int})", "({doc}->>'status')::int", "{bool}::int",
        "({doc}#>'{net,bytes}')::int8", "length({text})", "octet_length({text})",
        "strpos({text}, {separator})", "length({padded})", "length({icu})",
        "CASE WHEN {bool} THEN {int} ELSE -1 END", "CASE {text} WHEN 'WARN' THEN 1 END",
        r"substring({line} from ' (\d{1,4}) ms')::int", "regexp_count({text}, {regex})",
        "width_bucket(least({float}, 1e6), -10, 300, 7)", "width_bucket({int}, 9000, 2, 5)",
        "(least({date}, '2030-01-01') - date '2026-03-01')",
        "least(greatest({real}, -99), 99)::int"],
    "wide": ["coalesce({wide}, 0)", "least({wide}, {wide})", "({int}::int8 * 4000000000)"],
    "real": ["({real} * 2::float8)", "({real}::float8 - {real})", "({int} % 100)::float8",
             "(- {real})", "abs({real})", "round({real})", "floor({real})", "ceil({real})",
             "floor(ln(abs({int}::float8) + 1) * 2)", "date_part('dow', {local})"],
    "float": ["ln(abs({float}) + 1)", "sqrt(abs({float}))", "({float} / 3)", "{wide}::float8",
              "log(abs({int}::float8) + 1)", "power({int}::float8, 2)", "{numeric}::float8",
              "exp(least({real}, 5) / 1000000)", "date_part('epoch', {time})", "sign({float})"],
    "numeric": [
        "({numeric} + {numeric})", "({numeric} * 1.5)", "({numeric} / 3)", "round({numeric}, 1)",
        "round({numeric})", "trunc({numeric}, -1)", "abs({numeric})", "{wide}::numeric",
        "({int} / 8.0)", "round({real}::numeric, 2)", "extract({field} from {time})",
        "extract({field} from {local})", "floor(extract(epoch from {time})/3600)*3600",
        "extract(epoch from {span})", "({int} * 0.5 - extract(epoch from {span}) / 60)"],
    "text": [
        "lower({text})", "upper({text})", "left({text}, {count})", "right({text}, {count})",
        "substring({text} from {count} for 5)", "substr({text}, {count})", "btrim({text})",
        "split_part({text}, {separator}, 2)", "split_part({text}, {separator}, -1)",
        "({text} || {text})", "({text} || ':' || {int})", "concat({text}, {int}, {bool})",
        "concat_ws('-', {text}, {text})", "replace({text}, {separator}, '__')",
        "substring({text} from {regex})", "(regexp_match({text}, {regex}))[1]",
        "regexp_replace({text}, {regex}, {replacement}, {flags})", "regexp_substr({text}, {regex})",
        "regexp_replace({line}, {regex}, {replacement}, {flags})", "coalesce({text}, {text})",
        "nullif({text}, '')", "CASE WHEN {bool} THEN {text} ELSE 'off' END", "{wide}::text",
        "to_char({time}, 'Dy HH24')", "to_char({local}, 'MM-DD')",
        "{padded}::text", "{uuid}::text", "({doc}->>{key})", "({doc}->>{key})", "({doc}->>0)",
        "({doc}#>>'{net,peer}')", "({doc}->'net'->>'peer')", "({doc}#>>'{mixed,0}')"],
    "icu": ["lower({icu})", "upper({icu})", "({icu} || 'x')"],
    "folded": ["coalesce({folded}, 'BO')"],
    "padded": ["{text}::char(3)", "{text}::bpchar"],
    "time": [
        "date_trunc({unit}, {time})", "date_trunc({unit}, {time})", "({time} + {step})",
        "date_trunc('day', {time}, 'Europe/Berlin')", "time_bucket('7 min', {time})",
        "time_bucket('1 day', {time}, 'Europe/Berlin')", "({time} - {span})",
        "date_bin('90 min', least({time}, '2030-01-01'), '2001-01-01')", "{local}::timestamptz",
        "to_timestamp({int})"],
    "local": ["date_trunc({unit}, {local})", "({time} AT TIME ZONE 'Europe/Berlin')",
              "({local} - {step})", "({date} + {step})"],
    "date": ["{time}::date", "{local}::date", "({date} + {count})"],
    "span": ["(least({time}, '2030-01-01') - timestamptz '2026-03-29Z')", "({span} + {step})",
             "({int} % 100 * interval '1 h')"],
    "json": ["({doc}->{key})", "({doc})['status']", "({doc})['net']['peer']", "({doc}#>'{route}')"],
    "bool": [
        "({int} {compare} {number})", "({int} {compare} {number})", "({number} {compare} {wide})",
        "({int} {compare} {wide})", "({int} {not}IN (1, 3, 400, {number}))",
        "({float} {compare} 2.25)", "({float} {compare} 0)", "({real} {compare} 'NaN')",
        "({real} {compare} 'Infinity')", "({numeric} {compare} 2.5)", "({span} {compare} '24 h')",
        "({time} {compare} {moment})", "({time} {compare} {moment})",
        "({local} {compare} {moment})", "({date} {compare} {moment})",
        "({time} {not}BETWEEN SYMMETRIC {moment} AND {moment})", "({text} {compare} {word})",
        "({text} {not}IN ('ERROR', 'c7', {word}))", "({icu} {compare} 'b')",
        "({folded} {compare} 'aNN')", "({padded} {compare} 'a  ')", "({text} {not}LIKE {like})",
        "({line} {not}LIKE {like})", "({line} {not}ILIKE {like})", "({line} ~ {regex})",
        "({text} ~* {regex})", "({text} !~ {regex})", "starts_with({text}, {word})",
        "({line} @@ {match} {terms})", "({uuid} {compare} md5(({count})::text)::uuid)",
        "({doc} @> {contained})", """({doc}->'net' @> '{"peer": "p1"}')""", "({doc} ? {key})",
        "({doc} ?| '{user,route}')", "({doc} ?& '{user,route}')", "({doc}->'mixed' = '1.5')",
        "({doc}->{key} = '300')", "({any} IS {not}NULL)", "({any} IS NOT NULL)",
        "({int} IS {not}DISTINCT FROM {int})", "({bool} AND {bool})", "({bool} OR {bool})",
        "({bool} OR {bool})", "(NOT {bool})", "({bool} IS {truth})"],
}

# Each fails on some values, and with one SQLSTATE only.
FAILING_FORMS = [
    Value(form, kind) for kind, forms in {
        "wide": ["({wide} + 1)", "({wide} * {int})", "abs({wide})", "(- {wide})", "{wide}::int",
                 "({int} * 200000)", "{int}::int2", "(100 / {int})", "(7 % {int})", "{real}::int",
                 "nullif(left({text}, 2), '')::int", "({doc}->'mixed')::int",
                 "width_bucket({float}, 0, 10, 5)"],
        "float": ["ln({float})", "sqrt({float})", "(1 / {real})", "({real}::float8 * 1e306)"],
        "numeric": ["(1 / {numeric})", "{numeric}::numeric(4, 2)"],
        "text": ["substr({text}, 1, {int}::int)", "split_part({text}, ' ', {int}::int)"],
        "span": ["({time} - timestamptz '2026-03-29Z')"],
    }.items() for form in forms]

_OPERAND = re.compile(r"\{([a-z]+)\}")
_KINDS = {*FORMS, "line", "uuid", "doc", "any"}


class Expressions:
    """Draws expressions over some columns."""

    def __init__(self, generator, columns):
        self.random = generator
        self.columns = [column for column in columns if column.defined != ROUNDED]
        self._operands = {"any": self.columns}
        for kind in _KINDS - {"any"}:
            if found := [column for column in columns if column.defined == EXACT
                         and column.kind in (kind, NARROWER_KIND.get(kind))]:
                self._operands[kind] = found

    def can_fill(self, form, derived=("bool",)):
        return all(name in self._operands or name in derived or name not in _KINDS
                   for name in _OPERAND.findall(form))

    def fill(self, form, depth=1):
        def operand(match):
            if match[1] in WORDS:
                word = self.random.choice(WORDS[match[1]])
                return self.fill(word) if match[1] == "moment" else word
            return self.of_kind(match[1], depth) if match[1] in _KINDS else match[0]

        return _OPERAND.sub(operand, form)

    def one_of(self, values):
        """One of some forms, filled in. None if all need columns that there are not."""
        if possible := [value for value in values if self.can_fill(value.sql)]:
            chosen = self.random.choice(possible)
            return Value(self.fill(chosen.sql), chosen.kind, chosen.defined)
        return None

    def of_kind(self, kind, depth=2):
        """None if no such expression can be made."""
        forms = [form for form in FORMS.get(kind, []) if self.can_fill(form)
                 and (depth > 0 or "{bool}" not in form)]
        wants_column = (self.random.random() < 0.1 if kind == "bool"
                        else depth <= 0 or self.random.random() < 0.65)
        if kind in self._operands and (wants_column or not forms):
            return self.random.choice(self._operands[kind]).sql
        return self.fill(self.random.choice(forms), depth - 1) if forms else None

    def condition(self):
        return self.of_kind("bool")

    def lenient_condition(self):
        """One that keeps some rows more often than not, as a few in a row would keep none."""
        return self.fill(self.random.choice([
            "{bool}", "({bool} OR {bool})", "({bool} OR {bool} IS NOT TRUE)",
            "(({bool} AND {bool}) IS NOT TRUE)"]))

    def value(self):
        """Of any kind; as often as not, a column."""
        if self.random.random() < 0.5:
            kind = self.random.choice([*FORMS, "int", "text", "text", "text", "time"])
            if computed := self.one_of([Value(form, kind) for form in FORMS[kind]]):
                return computed
        return self.random.choice(self.columns)

    def values(self, least, most):
        """All different."""
        drawn = [self.value() for _ in range(self.random.randint(least, most))]
        return list({value.sql: value for value in drawn}.values())

    def direction(self):
        return (self.random.choice(["", " DESC"])
                + self.random.choice(["", "", " NULLS FIRST", " NULLS LAST"]))
