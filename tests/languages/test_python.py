"""Programs, fragments, sameness, tokens and bad input."""

import sys
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sempar.errors import ProgramError
from sempar.grammar import TransitionSystem
from sempar.languages import get_language

PYTHON = get_language("python")
SYSTEM = TransitionSystem(PYTHON.grammar)

PROGRAMS = [
    "x",
    "'a docstring'",
    "a = b = c, d",
    "first, *rest = items[1:, ::2]",
    "del a, (b.c, d[0])",
    "total: int = sum(x * x for x in xs if x)",
    "f(a, *b, key=lambda x, y=1, *, z: -x, **c)",
    "0 < x <= 1.5 and y is not None or (z := b'\\x00\\xff')",
    "{**a, 'b': {1, 2j}, None: ..., True: 0xff}",
    "f'{name!r:>{width}} {{costs}} {price:.2f}\\n'",
    "'it\\'s \"quoted\"\\t' + ''",
    "import os.path as p, sys",
    "from ..a.b import c as d, e",
    "from . import *",
    "raise Error('x') from None",
    "x = 1\nreturn x, 2",
    "if a:\n    pass\nelif b:\n    if c:\n        break\nelse:\n    continue",
    "try:\n    a\nexcept (A, B) as e:\n    raise\nexcept:\n    b\nfinally:\n    c",
    "try:\n    a\nexcept* A:\n    b",
    "with open(p) as f, lock:\n    for k, v in f:\n        yield k",
    "@cache\nasync def f(a, /, b: int, *c: str, d=1, **e) -> None:\n    await [x async for x in y]",
    "class A(B, metaclass=C):\n    global x",
    "match x:\n    case [1, -2, *_] | {'k': a.b, **rest} | A(None, y=_) as z if z:\n        pass",
]
FRAGMENTS = [
    "if x:",
    "elif x:",
    "elif x:\n    y\nelse:\n    z",
    "else:",
    "else:\n    pass",
    "try:",
    "try:\n    import a",
    "except:",
    "except E as e:",
    "except E:\n    pass",
    "finally:",
    "finally:\n    f.close()",
    "@app.route('/')",
    "@property\ndef size(self):",
    "def f(self, *args, **kwargs):",
    "async def f() -> int:",
    "class A(B):",
    "for a, b in c:",
    "while True:",
    "with a as b:",
    "match x:",
    "case [a, b] if a:",
    "case 1:\n    pass",
    "case = match",
]


@pytest.mark.parametrize("text", PROGRAMS + FRAGMENTS)
def test_text_survives_the_way_through_actions(text):
    tree = PYTHON.parse(text)
    rebuilt = SYSTEM.tree(step.action for step in SYSTEM.steps(tree))
    assert rebuilt == tree
    assert PYTHON.unparse(rebuilt) == text


@pytest.mark.parametrize("text", PROGRAMS + FRAGMENTS)
def test_join_inverts_tokens(text):
    assert PYTHON.join(PYTHON.tokens(text)) == text


@pytest.mark.parametrize("text", PROGRAMS + FRAGMENTS)
def test_indentation_changes_nothing(text):
    indented = "\n".join("   " + line for line in text.split("\n"))
    assert PYTHON.parse(indented) == PYTHON.parse(text)
    assert PYTHON.tokens(indented) == PYTHON.tokens(text)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax is new in 3.12")
@pytest.mark.parametrize("text", ["type A[T: int, *U, **P] = T", "def f[T](x: T):", "class A[T]:\n    pass"])
def test_type_parameters(text):
    assert PYTHON.canonical(text) == text


@pytest.mark.parametrize(
    ("text", "actions"),
    [("else :", 1), ("return x", 3), ("x = f(y)", 9), ("def f(self):", 5), ("import a", 4)],
)
def test_everyday_code_takes_few_actions(text, actions):
    assert len(SYSTEM.steps(PYTHON.parse(text))) == actions


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('  self . x = f ( "a" , )', "self.x = f('a')  # set it"),
        ("x[(-1)]", "x[-1]"),
        ("u'a' 'b'", '"""ab"""'),
        ("r'\\d'", "'\\d'"),
        ("0xff + 1_000 + 1.50", "255 + 1000 + 1.5"),
        ("if x: y; z", "if x:\n\ty\n\tz"),
        ("if x:  # why", "if x :"),
        ("  '''a\n  b'''", "'a\\n  b'"),
        ("case '''a\nb''':", "case 'a\\nb':"),
        ("print  'a'", 'print "a"'),
    ],
)
def test_same_programs(one, other):
    assert PYTHON.key(one) == PYTHON.key(other)


def test_different_programs():
    texts = [
        "1",
        "1.0",
        "True",
        "'1'",
        "b'1'",
        "if x:",
        "if x: pass",
        "elif x:",
        "with a, b:",
        "with ((a, b)):",
    ]
    assert len({PYTHON.key(text) for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        ("  # a comment\n", "empty"),
        ("print 'a'", "not Python"),
        ("1 = x", "not Python"),
        ("x\0", "null"),
        ("'\ud800'", "surrogate"),
        ("'\\ud800'", "surrogate"),
        ("9" * 5000, "digits"),
        ("0x" + "f" * 10000, "digits"),
        ("(" * 5000 + ")" * 5000, "nested"),
        ("-" * 19000 + "x", "nested"),
        ("x" + "+x" * 9000, "nested"),
        ("x" + ".y" * 200, "nested"),
        ("from " + "." * 9000 + " import a", "nested"),
        ("x" * 30000, "limit"),
        ("x = 1\nif x:", "clause"),
        ("if x:\n if y:", "not Python"),
        ("if x: y\nelse:", "unfinished"),
        ("x = \\", "not Python"),
        ("try: x\nexcept:", "unfinished"),
        ("else: x\ny", "clause"),
        ("*a", "Starred"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_bad_programs_say_why(text, reason):
    with pytest.raises(ProgramError, match=reason):
        PYTHON.parse(text)
    assert PYTHON.key(text).startswith("\0")


def test_no_warning_leaks():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for text in ("'\\d'", "f'\\d{x}'", "b'\\777'", "1if x else 2", "x is 1"):
            PYTHON.join(PYTHON.tokens(PYTHON.canonical(text)))
    assert not caught


def test_a_string_is_its_value_between_quotes():
    assert PYTHON.tokens('f("a b\\n", b"c", "")') == [
        *("f", "(", "'", "a b\n", "'", ","),
        *("b'", "c", "'", ",", "''", ")"),
    ]


@given(st.text("ab f'\"`\\\n:#(){}@.,=01x_\0é", max_size=30), st.text("ab '\"`\\[],1.", max_size=20))
def test_any_text_has_tokens_and_a_key(text, utterance):
    slots = PYTHON.read(utterance).slots
    joined = PYTHON.join(PYTHON.tokens(text, slots), slots)
    if PYTHON.is_valid(text):
        assert PYTHON.key(joined) == PYTHON.key(text)
