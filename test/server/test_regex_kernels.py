"""Regular expressions match, capture and replace as PostgreSQL's own engine does."""

import random
import time

import psycopg
import pytest
from kernel_checks import SEEDS, check, make_twins

ATOMS = ["a", "a", "b", "b", "c", "A", " ", "1", "é", "漢", ".", ".", "[ab]", "[^a]", "[^ ]", "\\d",
         "\\w", "\\W", "\\s", "[[:alpha:]]", "[a-c1]", "ab", "\\n"]
CONSTRAINTS = ["^", "$", "\\m", "\\M", "\\y", "\\Y", "\\A", "\\Z"]
QUANTIFIERS = [""] * 8 + ["*", "+", "?"] * 2 + ["*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{0}"]


def draw_pattern(r, depth=0):
    def piece():
        if r.random() < 0.1:
            return r.choice(CONSTRAINTS)
        if depth < 2 and r.random() < 0.35:
            return (f"({r.choice(['', '', '?:'])}{draw_pattern(r, depth + 1)})"
                    + r.choice(["", "", "?", r.choice(QUANTIFIERS)]))
        return r.choice(ATOMS) + r.choice(QUANTIFIERS)
    return "|".join("".join(piece() for _ in range(r.randint(depth == 0, 4 - depth)))
                    for _ in range(r.choice([1, 1, 1, 2])))


def draw_text(r):
    letters = r.choice(["ab", "aab c", "abcA 1\n", "ab é漢É1", "aaaaaaaaaaaaaaab"])
    return "".join(r.choices(letters, k=r.randint(0, r.choice([4, 10, 10, 90]))))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_patterns(db, seed):
    make_twins(db, seed, {"t text": draw_text}, rows=130)
    r = random.Random(seed)
    for _ in range(120):
        pattern = f"'{draw_pattern(r)}'"
        flags = r.choice(["", "", "i", "n"])
        start, number, capture = r.choice([1, 1, 2, 5]), r.randint(1, 2), r.randint(0, 2)
        check(db, f"t {r.choice(['~', '~*', '!~'])} {pattern}", f"substring(t from {pattern})",
              f"regexp_replace(t, {pattern}, '<\\1|\\2|\\3|\\&>', 'g{flags}')",
              r.choice([f"regexp_replace(t, {pattern}, '\\\\-\\x\\', {start}, {number - 1})",
                        f"regexp_replace(t, {pattern}, '', {start}, {number}, '{flags}')",
                        f"(regexp_match(t, {pattern}, '{flags}'))[{number}]",
                        f"regexp_count(t, {pattern}, {start}, '{flags}')",
                        f"regexp_substr(t, {pattern}, {start}, {number}, '{flags}', {capture})",
                        f"regexp_like(t, {pattern}, '{flags}')"]))


def test_unusual_patterns_and_arguments(db):
    make_twins(db, 0, {"t text": draw_text, "nothing text": lambda r: None})
    for expression in [
            "t ~ '(a)\\1'", "t ~ 'a(?=b)'", "t ~ '***=a b'", "t ~ '(?i)A'",
            "t ~ '(?x) a b'", "t ~ ''",
            "t ~ 'absent('", "nothing ~ 'absent('", "t ~ t", "t SIMILAR TO '%(a|b)_'",
            "substring(t from '(a|b)*')", "substring(t from '%#\"a+#\"%' for '#')",
            "regexp_replace(t, 'a', NULL)", "regexp_replace(t, 'a', 'b', 'z')",
            "regexp_replace(t, 'a', 'b', 0)", "regexp_replace(t, 'a', 'b', 1, -1)",
            "regexp_count(t, 'a', 1, 'g')", "regexp_substr(t, 'a', 1, 0)",
            "regexp_like(t, 'a', 'g')",
            "(regexp_match(t, '(a)'))[0]", "(regexp_match(t, 'a'))[2]",
            "(regexp_match(t, '(a)'))[1:1]",
            # It has more states than are kept at once.
            "regexp_count(t || t, '[ab]*a[ab]{17}')"]:
        check(db, expression)


@pytest.mark.parametrize("condition", [
    "regexp_count(t, 'a*b|a') > 0", "t LIKE '%' || repeat('a_', 120) || 'b%'",
    "length(substring(t from '^(a*a*)a{2,}b?a*c?$') || regexp_replace(t, 'a*?b|a', '', 'g')) > 0"])
def test_long_work_can_be_cancelled(db, condition):
    db.execute("CREATE TABLE long USING columnar AS "
               "SELECT repeat('a', 4000000) || g AS t FROM generate_series(1, 4) g")
    db.execute("SET enable_seqscan = off; SET statement_timeout = '100ms'")
    started = time.monotonic()
    with pytest.raises(psycopg.errors.QueryCanceled):
        db.execute(f"SELECT count(*) FROM long WHERE {condition}")
    assert time.monotonic() - started < 20
