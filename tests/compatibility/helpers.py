import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sempar.cli import app

FIXTURES = Path(__file__).parents[1] / "fixtures"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def read(path):
    return records(path.read_text("utf-8"))


def run(*arguments, stdin=None):
    """The JSON lines that a command prints."""
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return records(result.stdout)


def assert_holds(found, expected, where="output"):
    """`found` has all that `expected` has, in the same order and within rounding. It may have more keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{where} has lost {key!r}"
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for index, value in enumerate(expected):
            assert_holds(found[index], value, f"{where}[{index}]")
    else:
        assert found == (pytest.approx(expected, abs=1e-3) if isinstance(expected, float) else expected), (
            where
        )
