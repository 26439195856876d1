"""What is made of a prompt and its tests."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sempar import Candidate, CandidateList
from sempar.execution.python import Suite

RIGHT, WRONG = "def twice(xs):\n    return xs + xs", "def twice(xs):\n    return xs"


def suite_of(utterance, programs, tests=()):
    return Suite.of(CandidateList(utterance, tuple(map(Candidate, programs)), extra={"tests": tests}))


def failures(sandbox, utterance, programs, tests=()):
    suite = suite_of(utterance, programs, tests)
    return [suite.failures(run) for run in suite.run(sandbox, programs)]


@pytest.mark.parametrize(
    "example",
    [
        ">>> twice([1])\n    [1, 1]",
        ">>> twice([1]) == [1, 1]",
        ">>> print(twice('a'))\n    aa",
        ">>> one = [1]\n    >>> len(twice(one))\n    2",
        ">>> twice(\n    ... 'a')\n    'aa'",
        ">>> twice(None)\n    Traceback (most recent call last):\n    TypeError: no",
        "assert twice((1,)) == (1, 1)",
        "twice('(') ➞ '(('",
        "* twice(0.1) ==> 0.2",
        "twice([1,\n    2]) -> [1, 2, 1, 2]",
        "twice(xs=2)  # returns 4",
        "`twice(2)` should return `4`.",
        "Input: xs = [1]\n    Output: [1, 1]",
        'For xs = "a" the output should be "aa".',
    ],
)
def test_examples_are_read_as_people_write_them(sandbox, example):
    prompt = f'def twice(xs):\n    """Repeats it.\n    {example}\n    """\n'
    right, (wrong,) = failures(sandbox, prompt, [RIGHT, WRONG])
    assert right == []
    assert wrong.kind == "example"
    assert wrong.why.startswith("it gave")


@pytest.mark.parametrize("text", ["twice(n) == 4", "twice(2) = 2 + 2", "twice(2) is even", "twice((2) == 4"])
def test_what_is_no_example_is_not_taken_for_one(text):
    assert suite_of(text, [RIGHT]).examples == []


def test_printing_the_expected_value_is_no_pass(sandbox):
    assert all(failures(sandbox, ">>> twice(2)\n4", ["def twice(x): print(4)", "def twice(x): return '4'"]))


@pytest.mark.parametrize(
    "test",
    [
        "assert twice(1) == 2",
        "  twice(1) == 2",
        "assert twice(1) == 2\nimport not_installed\napp = not_installed.App()",
        "assert twice(0) == 0\nimport math\ndef test_it():\n    assert twice(math.pi) > 6",
        "def test_it():\n    assert twice(1) == 2",
        "class TestIt:\n    def test_it(self):\n        assert twice(1) == 2",
        "import unittest\nclass It(unittest.TestCase):\n    def test_it(self): self.assertEqual(twice(1), 2)",
    ],
)
def test_tests_of_every_style_can_fail(sandbox, test):
    right, (wrong,) = failures(sandbox, "Repeat it.", [RIGHT, WRONG], [test])
    assert right == []
    assert wrong[:2] == ("test", test.strip())


def test_a_function_may_have_any_name_unless_the_request_gives_one(sandbox):
    programs = [RIGHT, "def double(x): return add(x, x)\ndef add(a, b): return a + b"]
    assert failures(sandbox, "Give it twice.", programs, ["assert twice(1) == 2"]) == [[], []]
    assert "NameError" in failures(sandbox, "Write twice(xs).", programs, ["assert twice(1) == 2"])[1][0].why


def test_a_body_is_run_under_its_prompt(sandbox):
    prompt = 'def twice(x):\n    """twice(2) == 4"""\n'
    assert list(map(len, failures(sandbox, prompt, ["    return 2 * x", "    return x"]))) == [0, 1]


def test_inputs_come_from_examples_and_tests_and_then_are_made_up():
    inputs = suite_of("twice([1, 2]) == [0]", [RIGHT], ["assert len(twice([3, 4])) == y"]).inputs
    assert inputs[:2] == ["twice([1, 2])", "twice([3, 4])"]
    assert len(set(inputs)) == len(inputs) > 20


def test_with_no_call_to_vary_inputs_follow_the_annotations():
    for call in (inputs := suite_of("", ["def f(a: List[float], b: dict[str, int], c=1): pass"]).inputs):
        numbers, counts = map(ast.literal_eval, ast.parse(call, mode="eval").body.args)
        assert {type(number) for number in numbers} <= {float}
        assert {(type(key), type(count)) for key, count in counts.items()} <= {(str, int)}
    assert len(inputs) > 20


def test_with_no_annotation_most_inputs_follow_the_names_and_use_what_the_prompt_quotes():
    inputs = suite_of("Count the '<>' in it.", ["def f(text, n, scores): pass"]).inputs
    kinds = [tuple(type(ast.literal_eval(x)) for x in ast.parse(call).body[0].value.args) for call in inputs]
    assert kinds.count((str, int, list)) > len(inputs) / 2
    assert any("<>" in call for call in inputs)


PIECES = [
    ">>> ",
    "... ",
    "twice",
    "def ",
    "Input:",
    "Output:",
    "xs",
    "1",
    "1e999",
    "...",
    *"()[]{}'\",:= \n\0\ud800",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=3, max_size=3))
def test_no_text_breaks_the_reading(texts):
    utterance, program, test = texts
    assert suite_of(utterance, [RIGHT, program], [test]).programs.keys() == {RIGHT, program}
