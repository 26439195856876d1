"""Working out the language, `--schema` and `--unordered`, as the commands take them."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sempar.cli import app
from sempar.errors import SemparError

ROOM, LEVEL = {"enum": ["hall", "attic"]}, {"type": "integer", "maximum": 100}
TOOLS = [{"name": "light", "parameters": {"properties": {"room": ROOM, "level": LEVEL}}}, {"name": "lock"}]


@pytest.fixture(autouse=True)
def tools(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))


def run(command, **files):
    for name, records in files.items():
        Path(f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return CliRunner().invoke(app, command, catch_exceptions=False)


def pairs(*programs):
    return [{"utterance": f"hall {number}", "program": each} for number, each in enumerate(programs)]


def light(**arguments):
    return json.dumps({"name": "light", "arguments": arguments})


def test_check_says_which_language_it_chose_and_names_the_broken_line(caplog):
    caplog.set_level("INFO")
    result = run("check a.jsonl", a=pairs(*["(go (to hall))"] * 20, "(go (to hall)"))
    assert "look like brackets" in caplog.text
    assert result.exit_code == 1 and "a.jsonl:21: a `(` is never closed" in result.stdout


def test_programs_that_fit_no_language_are_text_with_a_hint(caplog):
    assert run("check a.jsonl", a=pairs("go hall", "stop now")).exit_code == 0
    assert "read as text" in caplog.text and "--language" in caplog.text


def test_a_held_out_form_that_no_pair_teaches_is_listed_but_is_no_fault():
    result = run("check a.jsonl --dev b.jsonl", a=pairs("(go hall)", "(go home)"), b=pairs("(stop hall)"))
    assert result.exit_code == 0 and "b.jsonl:1: no training pair has `stop`" in result.stdout


def test_check_names_what_breaks_the_schema_and_what_no_pair_shows():
    result = run("check a.jsonl --schema tools.json", a=pairs(light(room="hall"), light(level=101)))
    assert result.exit_code == 1 and "a.jsonl:2: it breaks the schema: light.level: 101" in result.stdout
    unshown = result.stdout.split("no pair shows: 3")[1].split()
    assert " ".join(unshown) == 'light.room = "attic" light.level lock'
    assert "'arguments'" not in result.stdout


@pytest.mark.parametrize("flag", ["--schema tools.json", "--unordered"])
def test_a_flag_of_another_language_is_refused(flag):
    with pytest.raises(SemparError, match=r"is for \w+, and the language is python"):
        run(f"check a.jsonl --language python {flag}", a=pairs("x = 1"))


def test_unordered_siblings_count_as_right():
    lists = [{"utterance": "a", "reference": "(o (a 1) (b 2))", "candidates": ["(o (b 2) (a 1))"]}]
    for flag, figure in [("--language brackets", 0), ("--unordered", 100)]:
        assert json.loads(run(f"evaluate a.jsonl {flag} --json", a=lists).stdout)["first"] == figure


@pytest.mark.parametrize(
    ("tuning", "reranking", "first"),
    [
        ("--language json", "", 0),
        ("--schema tools.json", "", 1),
        ("--language json", "--schema tools.json", 1),
    ],
)
def test_a_candidate_that_breaks_the_schema_loses(tuning, reranking, first):
    lists = [{"utterance": "light it", "candidates": [light(room="shed"), light(room="hall")]}]
    run(f"tune a.jsonl {tuning} --out model", a=lists)
    assert json.loads(run(f"rerank model a.jsonl {reranking}").stdout)["candidates"][0]["index"] == first
