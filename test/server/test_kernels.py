"""Kernels give PostgreSQL's results and errors, over awkward values."""

import datetime

import psycopg
import pytest
from kernel_checks import SEEDS, check, choose_engine_for, make_twins
from scan_checks import scan_of

COMPARISONS = ["<", "<=", "=", "<>", ">=", ">"]


def integers(bits):
    top = 2 ** (bits - 1)
    return lambda r: r.choice([0, 1, -1, 2, -top, top - 1, r.randint(-20, 20), r.randint(-999, 999),
                               r.randrange(-top, top) >> r.randrange(bits)])


def floats(exponent):
    return lambda r: r.choice([
        r.choice(["0", "-0", "NaN", "Infinity", "-Infinity", "1", "-1", "0.5", "2.5", "1e23"]),
        r.randint(-50, 1000), r.randint(-9999, 9999) / 100, r.uniform(0, 10),
        f"{r.uniform(-9, 9)}e{r.randint(-20, 20)}",
        f"{r.choice([-1, 1]) * r.uniform(1, 3)}e{r.choice([-exponent, exponent])}"])


def numerics(r):
    def digits(most):
        return "".join(r.choices(r.choice(["0123456789", "09", "05"]), k=r.randint(1, most)))
    return r.choice([r.choice(["0", "0.000", "NaN", "Infinity", "-Infinity", "1e40", "1e-70"])] + [
        r.choice(["", "-"]) + digits(whole) + r.choice(["", "." + digits(fraction)])
        for whole, fraction in [(1, 2), (3, 2), (5, 6), (9, 1), (2, 20), (19, 19), (36, 3)]])


def number_texts(r):
    return r.choice([r.choice(["", " 1", "1 ", "+1", "-", ".", "1.", "-.5", "1e", "1e+-2",
                               "0x1", "nan",
                               "-inf", "1_0", "1e-400", "1e400", "1e-40", "-0", "007", "1E+3"]),
                     integers(64)(r), integers(16)(r), floats(300)(r), numerics(r)])


def json_values(r):
    return '{"k": %s}' % r.choice([integers(64)(r), r.randint(0, 999) / 8, "1e50", "1.50", "true",
                                   "false", "null", '"7"', '"a\\"b"', "[1, {}]", '{"n": 1}'])


NUMBERS = {"s int2": integers(16), "i int4": integers(32), "b int8": integers(64),
           "c int8": integers(64), "r float4": floats(38), "f float8": floats(307),
           "g float8": floats(307), "n numeric": numerics, "m numeric": numerics,
           "k int": lambda r: r.randint(-6, 9), "t text": number_texts, "j jsonb": json_values,
           "ji jsonb": lambda r: '{"k": %s}' % integers(64)(r),
           "js jsonb": lambda r: '{"k": "%s"}' % r.randint(0, 9)}
NUMBER_TYPES = ["int2", "int4", "int8", "float4", "float8", "numeric", "text"]


@pytest.mark.parametrize("seed", SEEDS)
def test_numbers(db, seed):
    make_twins(db, seed, NUMBERS)
    for left, right in ["ss", "si", "ik", "bc", "bi", "rr", "rf", "fg", "nm", "nb", ("n", "100.0")]:
        for operator in "+-*/":
            check(db, f"{left} {operator} {right}")
        check(db, *(f"{left} {operator} {right}" for operator in COMPARISONS),
              f"greatest({left}, {right}, 1)", f"least({left}, {right})",
              f"nullif({left}, {right})",
              f"{left} IS DISTINCT FROM {right}")
    for column in "sibrfn":
        check(db, f"-{column}", f"abs({column})")
    for source in ["s", "b", "r", "f", "n", "t", "(j->'k')", "(j->>'k')", "(ji->>'k')"]:
        for target in NUMBER_TYPES:
            check(db, f"{source}::{target}")
    for function in ["round", "trunc", "floor", "ceil", "ceiling", "sign"]:
        check(db, f"{function}(f)", f"{function}(n)")
    for expression in [
            "b % c", "i % k", "mod(s, s)", "n % m", "b & c", "i | k", "(i > 0)::int", "sqrt(f)",
            "ln(f)", "ln(b)", "log(f)", "exp(f)", "power(f, g)", "f ^ k", "round(n, k)",
            "trunc(n, k)", "round(n, 40)", "round(n, -37)", "n::numeric(6, 2)", "n::numeric(3, -2)",
            "n::numeric(2, 4)", "n::numeric(50, 10)", "round(100.0 * i / b, 2)", "b / (n / 7)",
            "width_bucket(f, 0, 1000, 100)", "width_bucket(f, g, r, k)",
            "width_bucket(n, m, 50, k)",
            "width_bucket(n, -10.5, 1000, 37)", "floor(ln(abs(i::int8) + 1) * 2)", "(j->'k')::bool",
            "concat(s, '-', n, t, NULL)", "t || b", "j->>'k'", "ji->'k'", "js->'k'",
            "s << k", "i >> k", "b << i % 70", "b # c", "s >> 17", "i / 1000.0 > n",
            "r::numeric + 0", "f::numeric * g::numeric", "(k / 64.0 + 999999)::float4::numeric",
            "n * 2 = m + b", "(n * m - i)::float8",
            "n / m + b", "n / 0 + b", "n::numeric(3) * i", "abs(n - m) / 3 / b",
            "(b % 7.5 * 100)::int2", "ceil(-n / 1e-20) * m", "n * m * n < 1e-30",
            "f IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 2.5, 'NaN')",
            "k NOT IN (-6, -4, 0, 1, 1, 2, 3, 5, 7, 8)",
            "greatest(f, 0, '-0')", "least(n, 0.0, 0)", "coalesce(nullif(k, 0), 9) * 2"]:
        check(db, expression)


def texts(alphabet, longest=12):
    def draw(r):
        letters = r.choice([alphabet, "ab", "aAbB, x"])
        return "".join(r.choices(letters, k=r.randint(0, r.choice([longest] * 5 + [longest * 9]))))
    return draw


@pytest.fixture(params=[("UTF8", "C.UTF-8", "aAbiIkKsS ,%_éÉßİıſKΣσςǅȺ漢😀"),
                        ("LATIN1", "C", "aAbi ,éÉßÿ"),
                        ("EUC_JP", "C", "aAb ,あ漢い")], ids=lambda param: param[0])
def encoded(request, db, database):
    """A connection to a database in one of three kinds of encoding, and some of its characters."""
    encoding, locale, alphabet = request.param
    name = f"{database.name}_encoded"
    db.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING {encoding} LOCALE '{locale}'")
    with psycopg.connect(database.conninfo(), dbname=name, client_encoding="UTF8",
                         autocommit=True) as connection:
        connection.execute("CREATE EXTENSION columnar")
        yield connection, alphabet
    db.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.mark.parametrize("seed", SEEDS)
def test_text(encoded, seed):
    db, alphabet = encoded
    db.execute("""CREATE TYPE mood AS ENUM ('sad', 'glad');
                  CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1',
                                          deterministic = false)""")
    make_twins(db, seed, {
        "t text": texts(alphabet), "u varchar": texts(alphabet, 2), "v text": texts(alphabet, 1),
        "few text": lambda r: r.choice(["", "ab,Ab", alphabet]), "e name": texts("ab ", 2),
        "p char(9)": texts("a ", 1), "q bpchar": texts("a ", 3),
        "k int": lambda r: r.randint(-5, 12), "i int": integers(32),
        "mood mood": lambda r: r.choice(["sad", "glad"])})
    last = alphabet[-1]
    for text in ["t", "few"]:
        check(db, *(form.replace("$", text) for form in [
            "length($)", "char_length($)", "octet_length($)", "substr($, k)", "substring($ from i)",
            "substr($, k, 3)", "substr($, i, 2147483647)", "left($, k)", "right($, k)",
            "left($, i)",
            "right($, i)", "trim($)", "ltrim($)", "rtrim($)", "btrim($, u)", "ltrim($, 'ab')",
            "string_to_array($, ',')", "string_to_array($, 'ab')", "string_to_array($, '')",
            "string_to_array($, NULL)",
            "rtrim($, v)", "$ || u || '.'", "split_part($, ',', 2)", "split_part($, u, -2)"]))
        check(db, f"substr({text}, 2, k)", f"split_part({text}, v, k)")
    check(db, "p::text", "p = q", "p <> 'a'", 'p < q COLLATE "C"', "e = u", "e <> 'a'", "e < u",
          "mood = 'sad'", "mood > 'sad'", "mood IN ('sad', NULL)", "t = u", "t < u", "nullif(u, v)",
          "greatest(t, u)", 'least(t COLLATE "C", u, v)', "u IS NOT DISTINCT FROM v")
    for collation in ["default", "C", "und-x-icu", "tr-x-icu", "lt-x-icu", "loose"]:
        text = f'(t COLLATE "{collation}")'
        check(db, f"lower({text})", f"upper({text})", f"{text} = u")
        forms = ["strpos($, u)", "position(v IN $)", "replace($, u, v)", "split_part($, v, 2)",
                 "starts_with($, u)", "strpos($, 'a_') > 0", "strpos($, '') = 0",
                 "starts_with($, 'a')", "$ ~* 'k|i+s'", "$ ~* 'sk'", "$ !~* 'I'",
                 "$ ~ '\\w\\W'", f"substring($ from '([[:upper:]{last}]+).')"]
        for pattern in ["%s%", "%K%", "%I_", "_", "a%b%", "%a_b%_", f"%{last}_%",
                        "%\\%%", "__%,", ""]:
            forms += [f"$ LIKE '{pattern}'", f"$ NOT ILIKE '{pattern}'",
                      f"upper($) LIKE upper('{pattern}')"]
        check(db, *(form.replace("$", text)
                    for form in forms[:3 if collation == "loose" else None]))


def moments(r):
    start = r.choice([datetime.datetime(2025, 3, 29), datetime.datetime(2025, 10, 25),
                      datetime.datetime(2024, 1, 29), datetime.datetime(2020, 12, 30),
                      datetime.datetime(r.randint(1890, 2210), r.randint(1, 12), 28)])
    near = start + datetime.timedelta(minutes=30 * r.randrange(150),
                                      microseconds=r.choice([0, r.randrange(10 ** 9)]))
    return r.choice([near] * 12 + [r.choice(["infinity", "-infinity", "0044-03-15 BC",
                                             "294276-12-30"])])


def spans(r):
    return r.choice([f"{r.randint(-14, 14)} months {r.randint(-2, 2)} days", "1 day", "24 h", "0",
                     f"{r.randint(-3, 3)} days {r.uniform(-9000, 9000):.6f} s",
                     "30 days", "1 month",
                     f"{r.uniform(-99, 99):.6f} s", "178000000 years", "2000000000 days"])


FIELDS = ["epoch", "microseconds", "milliseconds", "second", "minute", "hour", "day", "dow",
          "isodow", "doy", "week", "month", "quarter", "year", "isoyear", "century"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Australia/Lord_Howe"])
def test_times(db, zone, seed):
    make_twins(db, seed, {"z timestamptz": moments, "y timestamptz": moments,
                          "l timestamp": moments,
                          "d date": moments, "e date": moments, "v interval": spans,
                          "w interval": spans, "i int": integers(32), "f float8": floats(307)})
    db.execute(f"SET TimeZone = '{zone}'")
    for source in "zl":
        check(db, *(f"extract({field} from {source})" for field in FIELDS),
              *(f"date_part('{field.upper()}', {source})" for field in FIELDS))
        check(db, *(f"to_char({source}, '{form}')" for form in [
            "YYYY-MM-DD", "Dy IW J OF", "hh12 a.m.", "HH24:MI", "SSSS", "SS.MS TZ", ""]),
            f"extract(epoch from {source}) * 1000 - i")
    for left, right in ["zl", "zd", "dl", "lz", "vw", ("d", "timestamptz '2025-03-30 02:30Z'")]:
        check(db, *(f"{left} {operator} {right}" for operator in COMPARISONS))
    for expression in [
            "z + v", "z - v", "z + interval '1 day'", "d::timestamptz", "l::timestamptz",
            "z::timestamp", "z::time", "z::date", "date_trunc('day', z)", "date_trunc('hour', z)",
            "floor(extract(epoch from z) / 300) * 300", "floor(extract(epoch from z) / 2.0) * 2.0"]:
        check(db, expression)
    if zone != "UTC":
        return
    for name in ["Europe/Berlin", "America/Havana", "UTC", "CEST", "MSK", "UTC+3"]:
        check(db, f"z AT TIME ZONE '{name}'", f"l AT TIME ZONE '{name}'")
    check(db, *(f"extract({field} from d)" for field in FIELDS[6:]))
    check(db, *(f"extract({field} from v)" for field in FIELDS[:7]),
          *(f"date_part('{field}', v)" for field in FIELDS[:7]))
    for expression in [
            "l + v", "l - v", "d + v", "d - v", "d + i", "d - i", "d - e", "z - y",
            "v + w", "v - w",
            "v * f", "i * v", "to_timestamp(f)", "d::timestamp", "l::time", "extract(hour from d)",
            "extract(epoch from v) / 60", "extract(epoch from z) - extract(epoch from y) > 9",
            "extract(epoch from z - y)", "extract(dow from v)", "date_part('nonsense', z)"]:
        check(db, expression)


@pytest.fixture(scope="module")
def many_blocks(server):
    """Twins whose values repeat from block to block at first, and then stop repeating."""
    database = server.create_database()
    with database.connect() as db:
        db.execute("""
            CREATE TABLE on_heap USING heap AS
            SELECT g AS id, (g % 300)::int2 AS small,
                   nullif(CASE WHEN g < 20000 THEN g * 7 % 900 - 5 ELSE g * 3 END, 3) AS n,
                   nullif('http://h' || CASE WHEN g < 20000 THEN g % 900 ELSE g END || '/p',
                          'http://h3/p') AS url,
                   (ARRAY['Timeout after ', 'Ok in ', 'Zürich ', U&'\\212Aelvin ',
                          'ſun '])[g % 5 + 1]
                   || g * 7919 % 10007 || ' ms, "id ' || to_hex(g * 7919) || '" ' || g % 3 AS line
            FROM generate_series(1, 60000) g;
            CREATE TABLE on_columnar USING columnar AS TABLE on_heap""")
        yield db
    database.drop()


def check_totals(db, totals):
    answers = []
    for table in ["on_heap", "on_columnar"]:
        choose_engine_for(db, table)
        answers.append(db.execute(f"SELECT {totals}".replace("FROM t", f"FROM {table}")).fetchall())
    assert answers[1] == answers[0]


@pytest.mark.parametrize("key", [
    "floor(ln(n + 6) * 2)", "round(n / 7.0, 1)", "coalesce(sqrt(abs(n)), -1)", "to_hex(n)",
    "substring(url from 'h(\\d?)1')", "url ~ '[12]\\d/'", "quote_nullable(url)",
    "split_part(line, '\"', 2)", "split_part(line, ' ', 3)", "split_part(line, '\"', 3)",
    "split_part(line, '1', 2)", "split_part(line, ',', 5)", "length(line)"])
def test_results_are_remembered_from_block_to_block(many_blocks, key):
    check_totals(many_blocks, "count(*), sum(hashtext(concat(key, '/', total))) "
                              f"FROM (SELECT {key} AS key, sum(id) AS total FROM t GROUP BY 1) g")


@pytest.mark.parametrize("condition", [
    "line LIKE '% in 1% ms%'", "line LIKE '%7 ms, \"id a%'", "line NOT LIKE '%r 10%'",
    "line ILIKE '%timeOUT a%'", "line ILIKE '%kelvin%'", "line ILIKE '%ZÜR%'", "line ~* 'OK IN 9'",
    "upper(line) LIKE '%SUN%'", "lower(line) LIKE '%ID%'", "line ~ 'after 12|in 3'",
    "line LIKE '%e4c1%'", "line LIKE '%1000%'", "line ILIKE '%E4C%'",
    "strpos(line, 'r 10') > 0", "n * 2 + 1 > 150000", "5 - n < -170000", "small * -3 = -30"])
def test_rows_that_are_ruled_out_unread(many_blocks, condition):
    check_totals(many_blocks, f"count(*), sum(id) FROM t WHERE {condition}")


def test_linear_expressions_are_summed_from_statistics(many_blocks):
    totals = "sum(n + 7), sum(3 - n), sum(small::int * -4 + 16), min(2 - n), max(n * 3) FROM t"
    check_totals(many_blocks, totals)
    assert scan_of(many_blocks, f"SELECT {totals}".replace("FROM t", "FROM on_columnar"))[
        "Columns Read"] == []
    with pytest.raises(psycopg.errors.NumericValueOutOfRange):
        many_blocks.execute("SELECT sum(small * 110::int2) FROM on_columnar")
