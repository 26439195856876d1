"""The tutorial's commands print what it shows, whichever engine holds the shop."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pages import ROOT, commands, pattern


@pytest.mark.tutorial
@pytest.mark.parametrize("engine", ["postgres", "duckdb"])
def test_the_shop_tutorial_gives_the_same_answers(make, engine, tmp_path, request):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    database = make(engine, (ROOT / "examples" / "shop" / "shop.sql").read_text(encoding="utf-8"))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if engine == "postgres":
        environment["PGPASSWORD"] = request.getfixturevalue("server").password
    checked = 0
    for command, shown in commands(ROOT / "docs" / "tutorial-sql.md"):
        if "import sqlite3" in command:
            for statement in re.findall(r"INSERT INTO .*?\)", command):
                database.write(statement)
            continue
        moved = command.replace("runs/tutorial-shop.sqlite", database.place)
        done = subprocess.run(
            ["bash", "-ec", moved], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        for line in shown:
            assert re.search(pattern(line), done.stdout + done.stderr), f"{command}\n{done.stdout}"
        checked += len(shown)
    assert checked
