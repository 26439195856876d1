"""Picking Python by running it, from the commands and the API."""

import json
import math
from collections import defaultdict

import pytest

import sempar
from sempar.execution.python.bubblewrap import Worker

pytestmark = pytest.mark.usefixtures("sandbox")

HEAD = 'def largest(xs):\n    """The largest number in the list."""\n'
RIGHT, ALSO_RIGHT = HEAD + "    return max(xs)", HEAD + "    return sorted(xs)[-1]"
LAST, SMALLEST, STUB = HEAD + "    return xs[-1]", HEAD + "    return min(xs)", HEAD + "    pass"
UNLOADABLE = RIGHT + "\nlargest(missing)"
HIDDEN = "assert largest([3, 9, 4]) == 9"


@pytest.fixture(scope="module")
def model(sandbox):
    return sempar.tune([], language="python", run_python=True)


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def tasks(count=6):
    candidates = [UNLOADABLE, STUB, LAST, RIGHT, ALSO_RIGHT]
    return [{"id": n, "utterance": f"# Task {n}\n{HEAD}", "candidates": candidates} for n in range(count)]


def test_with_nothing_to_go_by_programs_that_agree_beat_stubs_that_agree(model):
    ranked = model.rank(HEAD, [UNLOADABLE, STUB, STUB, STUB, SMALLEST, RIGHT, ALSO_RIGHT])
    assert set(ranked.programs[:2]) == {RIGHT, ALSO_RIGHT}


def test_an_example_or_a_test_outweighs_a_majority(model):
    candidates = [LAST, LAST, LAST, LAST, RIGHT]
    assert model.rank(HEAD, candidates)[0].program == LAST
    assert model.rank("Write largest(xs).\n>>> largest([2, 1])\n2", candidates)[0].program == RIGHT
    assert model.rank(HEAD, candidates, tests=["assert largest([2, 1]) == 2"])[0].program == RIGHT


def test_agreement_is_codets_score(model):
    programs = [RIGHT, RIGHT, ALSO_RIGHT, LAST, SMALLEST, STUB]
    cases = [([1, 2], 2), ([1, 2], 2), ([2, 1], 2), ([5, 4], 4), ([7], 7), ([7], 0)]
    ranked = model.rank(HEAD, programs, tests=[f"assert largest({xs}) == {y}" for xs, y in cases])
    groups = defaultdict(list)
    for place, program in enumerate(programs):
        exec(program, names := {})
        groups[tuple(names["largest"](xs) == y for xs, y in cases)].append(place)
    scores = {n: sum(passed) * math.sqrt(len(own)) for passed, own in groups.items() for n in own}
    for candidate in ranked:
        expected = scores[candidate.index] / max(scores.values())
        assert candidate.features["tests_agreement"] == pytest.approx(expected)


def test_failures_name_the_test_and_the_cause(model):
    ranked = model.rank(HEAD, [RIGHT, LAST, UNLOADABLE], tests=[HIDDEN])
    assert model.failures(ranked) == [
        [],
        [{"kind": "test", "test": HIDDEN, "why": "it gave 4"}],
        [{"kind": "load", "test": "", "why": "NameError: name 'missing' is not defined"}],
    ]


def test_from_hidden_tests_to_a_tuned_model(run, tmp_path, monkeypatch):
    lists = write(tmp_path / "lists.jsonl", tasks())
    hidden = write(tmp_path / "hidden.jsonl", [{"id": n, "test": HIDDEN} for n in range(6)])
    status, output, _ = run("label", lists, "--tests", hidden, "--run-python")
    assert status == 0 and "9, 4" not in output
    labels = [each["correct"] for each in json.loads(output.splitlines()[0])["candidates"]]
    assert labels == [False, False, False, True, True]

    lists.write_text(output)
    status, output, _ = run("tune", lists, "--language", "python", "--run-python", "--out", "m", "--json")
    assert (json.loads(output)["first"], json.loads(output)["reranked"]) == (0, 100)

    asked, ask = [], Worker.ask
    monkeypatch.setattr(Worker, "ask", lambda self, request: asked.append(request[0]) or ask(self, request))
    assert json.loads(run("evaluate", lists, "--model", "m", "--run-python", "--json")[1])["reranked"] == 100
    assert not any(asked)  # Only the sandbox's own empty trial: the rest is in the cache.


def test_labels_and_hidden_tests_change_no_feature(model):
    def features(record):
        return [(each.index, each.features) for each in next(model.rank_all([record]))]

    (plain,) = tasks(1)
    misleading = [{"program": each, "correct": each == LAST} for each in plain["candidates"]]
    told = {**plain, "candidates": misleading, "reference": LAST, "test": "assert largest([2, 1]) == 1"}
    assert features(told) == features(plain)


def test_only_the_flag_turns_it_on(run, model, tmp_path, monkeypatch, caplog):
    model.save(tmp_path / "m")
    monkeypatch.setattr(Worker, "__init__", lambda *_: pytest.fail("a sandbox was started"))
    lists = write(tmp_path / "lists.jsonl", [{**tasks(1)[0], "run_python": True, "tests": [HIDDEN]}])
    status, output, _ = run("rerank", "m", lists)
    assert status == 0 and "loads" not in output and "was tuned with --run-python" in caplog.text
    assert run("tune", lists, "--language", "python", "--set", "features.loads=true", "--out", "n")[0] == 0
    assert "loads" not in run("rerank", "n", lists)[1]
    status, _, errors = run("label", lists, "--tests", lists)
    assert status == 2 and "--run-python" in errors


def test_it_is_only_for_python():
    with pytest.raises(sempar.SemparError, match="these are in sql"):
        sempar.tune([], language="sql", run_python=True)


@pytest.mark.parametrize(
    "record",
    [
        {"task_id": 0, "test": "def check(f):\n    assert f([2, 1]) == 2", "entry_point": "largest"},
        {"task_id": "0", "test_list": ["assert largest([math.pi, 1]) > 3"], "test_imports": ["import math"]},
        {"id": 0, "tests": ["def test_it():\n    assert largest([2, 1]) == 2"]},
    ],
)
def test_hidden_tests_come_in_the_usual_forms(tmp_path, record):
    (listed,) = sempar.label(tasks(1), write(tmp_path / "hidden.jsonl", [record]), run_python=True)
    assert [each.extra["correct"] for each in listed] == [False, False, False, True, True]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"id": 1, "test": HIDDEN}, "no hidden tests for the id 0"),
        ({"id": 0, "test": "assert ("}, r"hidden.jsonl:1: the test is empty, or is not valid"),
        ({"id": 0, "test": "def check(f): assert f()"}, "never calls `check`"),
        ({"test": HIDDEN}, 'an "id" or "task_id"'),
    ],
)
def test_hidden_tests_that_cannot_judge_are_refused(tmp_path, record, message):
    with pytest.raises(sempar.SemparError, match=message):
        list(sempar.label(tasks(1), write(tmp_path / "hidden.jsonl", [record]), run_python=True))
