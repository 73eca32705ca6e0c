"""columnar.load_log_file on files as people really have them."""

import gzip

import psycopg
import pytest

from scripts.cluster import rows, value

LINES = ["C:\\new\\table", "\\.", "\\N", "", " ", "a\ttab", '"open, quote', "end\\", "Zürich 订单"]


@pytest.fixture
def load(db, database):
    db.execute("CREATE TABLE logs (n bigint, line text, source text) USING columnar")

    def load_contents(contents, arguments=""):
        db.execute("TRUNCATE logs")
        path = database.cluster.write_file(f"{database.name}\\.log", contents)
        count = value(db, f"SELECT columnar.load_log_file('logs', %s, number_column => 'n' "
                          f"{arguments})", str(path))
        loaded = rows(db, "SELECT n, line FROM logs ORDER BY n")
        assert [number for number, _ in loaded] == list(range(1, count + 1))
        return [line for _, line in loaded]

    return load_contents


def test_every_way_of_saving_gives_the_same_lines(load):
    for end in ["\n", "\r\n", "\r"]:
        for mark in ["", "\ufeff"]:
            for last in ["", end]:
                assert load((mark + end.join(LINES) + last).encode()) == LINES, (end, mark, last)
    assert load(b"") == []
    assert load("\ufeff".encode()) == []
    assert load(b"\n\n") == ["", ""]
    assert load(b"mixed\r\nends\n10%\r99%\r\n") == ["mixed", "ends", "10%\r99%"]
    assert load("Zürich €\n".encode("cp1252"), ", encoding => 'WIN1252'") == ["Zürich €"]


def test_lines_across_the_edges_of_reads(load):
    lines = ["\\" * length for length in [65534, 0, 65533, 1, 200_000, 7]]
    assert load("\r\n".join(lines).encode()) == lines


def test_bad_bytes_stay_visible(load):
    assert load(b"one\n\0\0two\ncaf\xe9 \xc3\xa9\ncut \xe8\xae") == [
        "one", r"\x00\x00two", r"caf\xE9 é", r"cut \xE8\xAE"]
    assert load(b"caf\xe9\0", ", encoding => 'LATIN1'") == [r"café\x00"]


def test_what_is_not_text_loads_nothing(load):
    for contents, cause in [("text\n".encode("utf-16"), "in UTF-16"),
                            ("text\n".encode("utf-16-be"), "in UTF-16"),
                            (gzip.compress(b"text\n"), "compressed")]:
        with pytest.raises(psycopg.errors.CharacterNotInRepertoire, match=f"is {cause}"):
            load(contents)
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="line 2 .* longer than 64 MB"):
        load(b"short\n" + bytes(65 << 20))


def test_it_is_a_copy(db, database):
    path = str(database.cluster.write_file("it's\ta.log", b"keep\nskip\nalso keep\n"))
    db.execute("""
        CREATE TABLE p (file text, "Raw Text" varchar, size int DEFAULT 7) PARTITION BY LIST (size);
        CREATE TABLE p7 PARTITION OF p FOR VALUES IN (7) USING columnar;
        CREATE FUNCTION sift() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN RETURN CASE WHEN NEW."Raw Text" <> 'skip' THEN NEW END; END $$;
        CREATE TRIGGER sift BEFORE INSERT ON p FOR EACH ROW EXECUTE FUNCTION sift()""")
    assert value(db, "SELECT columnar.load_log_file('p', %s, path_column => 'file')", path) == 2
    assert rows(db, "SELECT * FROM p ORDER BY 2") == [(path, "also keep", 7), (path, "keep", 7)]


def test_mistakes_and_privileges(db, database):
    path = str(database.cluster.write_file("rights.log", b"line\n"))

    def refusal(arguments="'t', %(path)s"):
        with pytest.raises(psycopg.Error) as error:
            db.execute(f"SELECT columnar.load_log_file({arguments})", {"path": path})
        return error.value.sqlstate

    db.execute("CREATE TABLE t (line text) USING columnar; CREATE VIEW v AS TABLE t;"
               "CREATE TABLE two (a text, b text); CREATE TABLE numbers (n int)")
    assert refusal("'t', %(path)s || '.missing'") == "58P01"
    assert refusal("'t', 'base'") == "42809"
    assert refusal("'t', NULL") == "22004"
    assert refusal("'t', %(path)s, encoding => 'klingon'") == "22023"
    assert refusal("'t', %(path)s, line_column => 'nope'") == "42703"
    assert refusal("'two', %(path)s") == "42702"
    assert refusal("'numbers', %(path)s") == "42703"
    assert refusal("'v', %(path)s") == "42809"

    db.execute("SET default_transaction_read_only = on")
    assert refusal() == "25006"
    db.execute("RESET default_transaction_read_only; SET ROLE pg_write_all_data")
    assert refusal() == "42501"
    db.execute("SET ROLE pg_read_server_files")
    assert refusal() == "42501"
    db.execute("RESET ROLE; GRANT INSERT (line) ON t TO pg_read_server_files;"
               "SET ROLE pg_read_server_files")
    assert value(db, "SELECT columnar.load_log_file('t', %s)", path) == 1
    db.execute("RESET ROLE; ALTER TABLE t ENABLE ROW LEVEL SECURITY; SET ROLE pg_read_server_files")
    assert refusal() == "0A000"
