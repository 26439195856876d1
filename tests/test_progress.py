"""Progress where standard error is a file."""

import logging

from sempar.progress import bars


def test_each_bar_is_written_once_and_as_soon_as_it_ends(capsys, caplog):
    caplog.set_level(logging.INFO, "sempar")
    with bars() as show:
        show("first", 1, 2)
        show("second", 1, 3)
        assert capsys.readouterr().err == ""
        show("first", 2, 2)
        show("first", 2, 2)
        (line,) = capsys.readouterr().err.splitlines()
        assert line.startswith("first") and "2/2" in line
    assert capsys.readouterr().err == ""
