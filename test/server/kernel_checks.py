"""Compares expressions, row by row and with their errors, between a heap and a columnar table."""

import os
import random

import psycopg
import pytest

# More seeds make a long run: COLUMNAR_KERNEL_SEEDS=50.
SEEDS = range(int(os.environ.get("COLUMNAR_KERNEL_SEEDS", "1")))


def make_twins(db, seed, columns, rows=160):
    """`columns` maps "name type" to a function that draws a value from a random.Random."""
    generator = random.Random(seed)
    db.execute(f"""
        CREATE TABLE on_heap (id int, {", ".join(columns)}) USING heap;
        CREATE FUNCTION failures(expression text) RETURNS TABLE (id int, message text)
        LANGUAGE plpgsql AS $$BEGIN
          FOR id IN SELECT h.id FROM on_heap h LOOP
            BEGIN
              EXECUTE format('SELECT %s FROM on_heap WHERE id = %s', expression, id);
            EXCEPTION WHEN OTHERS THEN
              message := SQLSTATE || ' ' || SQLERRM;
              RETURN NEXT;
            END;
          END LOOP;
        END$$""")
    with db.cursor().copy("COPY on_heap FROM STDIN") as copy:
        for number in range(rows):
            copy.write_row([number] + [None if generator.random() < 0.07 else draw(generator)
                                       for draw in columns.values()])
    db.execute("CREATE TABLE on_columnar USING columnar AS TABLE on_heap")
    db.execute("SELECT columnar.compact('on_columnar')")
    db.execute("SET columnar.enable_engine = always; SET enable_sort = off; SET jit = off")
    plan = db.execute("EXPLAIN SELECT id, id + 1 FROM on_columnar GROUP BY 1, 2").fetchone()[0]
    assert plan.startswith("Custom Scan"), "PostgreSQL would compute the keys"


def choose_engine_for(db, table):
    """The engine can also group a heap table's rows, and must not compute what is expected."""
    db.execute(f"SET columnar.enable_engine = {'off' if table == 'on_heap' else 'always'}")


def outcome(db, table, expressions, condition):
    """The values as PostgreSQL prints them, or the error. As group keys, kernels compute them."""
    keys = ", ".join(str(place + 1) for place in range(len(expressions) + 1))
    choose_engine_for(db, table)
    try:
        result = db.execute(f"SELECT id, {', '.join(expressions)} FROM {table} WHERE {condition} "
                            f"GROUP BY {keys}", prepare=False).pgresult
    except psycopg.Error as error:
        assert not error.sqlstate.startswith(("426", "XX")), error
        return f"{error.sqlstate} {error.diag.message_primary}"
    return {int(result.get_value(row, 0)): [result.get_value(row, column)
                                            for column in range(1, result.nfields)]
            for row in range(result.ntuples)}


def check_where(db, expressions, condition):
    """Returns whether heap gave values. If not, there may be more than one error to choose from."""
    expected = outcome(db, "on_heap", expressions, condition)
    found = outcome(db, "on_columnar", expressions, condition)
    if isinstance(expected, str) or isinstance(found, str):
        assert isinstance(expected, str) and isinstance(found, str), (expressions, expected, found)
        return False
    assert expected.keys() == found.keys(), expressions
    for number, values in expected.items():
        for expression, right, value in zip(expressions, values, found[number]):
            if right != value:
                row = db.execute(f"SELECT h::text FROM on_heap h WHERE id = {number}").fetchone()
                pytest.fail(f"{expression} is {value} and not {right} for {row}")
    return True


def check(db, *expressions):
    """Each row gets heap's values, and up to three rows for each kind of error get heap's error."""
    if check_where(db, expressions, "id % 11 <> 3") and check_where(db, expressions, "true"):
        return
    if len(expressions) > 1:
        for expression in expressions:
            check(db, expression)
        return
    choose_engine_for(db, "on_heap")
    failures = db.execute("SELECT * FROM failures(%s)", expressions).fetchall()
    check_where(db, expressions, f"id NOT IN ({', '.join(str(row[0]) for row in failures)})")
    by_kind = {}
    for number, message in failures:
        by_kind.setdefault(message.split('"')[0], []).append((number, message))
    for rows in by_kind.values():
        for number, message in rows[:3]:
            assert outcome(db, "on_columnar", expressions, f"id = {number}") == message, expressions
