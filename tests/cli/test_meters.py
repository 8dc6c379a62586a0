from fractaldb_gen.cli import meters


def test_a_bar_tells_the_time_left_while_work_remains(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "120")
    with meters.progress().bar("search", 3) as advance:
        advance(1, "")
    shown = capsys.readouterr().err
    assert "1/3" in shown
    assert " left" in shown
