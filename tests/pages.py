"""Runs a page of the docs as written: each ```sh block, and each ```console block against what it shows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def commands(page):
    """Each command, with the lines that it is shown to print."""
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.M | re.S):
        if kind == "sh":
            yield block, []
            continue
        for session in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *shown = session.splitlines()
            yield command, shown


def pattern(line):
    """White space may differ, and `…` stands for anything."""
    return ".*".join(r"\s+".join(map(re.escape, part.split())) for part in line.split("…"))


def run_page(page, folder, stack):
    """A server that the page starts runs until `stack` is closed."""
    shutil.copytree(ROOT / "examples", folder / "examples", dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    steps = list(commands(page))
    assert any(shown for _, shown in steps)
    for command, shown in steps:
        if command.endswith(" &"):  # a server, which runs to the end of the page
            arguments = shlex.split(command)[:-1]
            server = subprocess.Popen(
                arguments, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
            )
            stack.enter_context(server)
            stack.callback(server.terminate)
            assert all(re.search(pattern(line), server.stdout.readline()) for line in shown), command
            continue
        done = subprocess.run(
            ["bash", "-ec", command], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        for line in shown:
            assert re.search(pattern(line), done.stdout + done.stderr), f"{command}\n{done.stdout}"
