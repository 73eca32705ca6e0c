from scripts.demo.tour import give_tour


def tour(database, tmp_path, capfd, text):
    (tmp_path / "tour.log").write_text(text)
    give_tour(database, tmp_path / "tour.log", ["--zone=UTC"])
    return "".join(capfd.readouterr())


def test_tour(database, tmp_path, capfd):
    lines = [f"2026-03-01 12:0{n % 3}:00 request {n} done" for n in range(300)]
    lines += ["2026-03-01 12:02:30 Connection refused by 'peer'", "\tat a line with no time"]
    output = tour(database, tmp_path, capfd, "\n".join(lines))
    assert "301 entries in 302 lines" in output
    assert "MATCH_PHRASE 'connection refused'" in output
    assert "301 | 2026-03-01 12:02:30 Connection refused by 'peer'" in output
    assert "2026-03-01 12:02:00+00 |     101 |" in output


def test_tour_of_an_empty_file(database, tmp_path, capfd):
    assert "Loaded 0 entries" in tour(database, tmp_path, capfd, "")


def test_tour_of_ambiguous_dates(database, tmp_path, capfd):
    output = tour(database, tmp_path, capfd, "01/02/03 12:00:00 when")
    assert "is ambiguous" in output and "LOG_OPTIONS" in output and "Loaded 1 entry" in output
