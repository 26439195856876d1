import pytest

from sempar.errors import ProgramError, SemparError
from sempar.grammar import REDUCE, Action, Grammar, Kind, TransitionSystem, Tree

GRAMMAR = Grammar("""
    statement = Print(expr+ values, name? target)  -- a comment
    expr = Call(name function, expr* arguments) | atom
    atom = Nothing | Number(digits value)
""")
SYSTEM = TransitionSystem(GRAMMAR)
NOTHING = Tree("Nothing")


def test_types_take_in_other_types():
    assert GRAMMAR.root == "statement"
    assert GRAMMAR.types["expr"] == ("Call", "Nothing", "Number")
    assert GRAMMAR.primitives == ("name", "digits")


@pytest.mark.parametrize("text", ["", "a = B(c)", "a = B | B", "a = B\na = C", "a = missing", "a = B(c d"])
def test_a_bad_grammar_is_refused(text):
    with pytest.raises(SemparError, match="grammar"):
        Grammar(text)


def test_steps_go_depth_first_and_name_their_parents():
    tree = Tree("Print", ((Tree("Call", (("f",), (NOTHING,))), NOTHING), ()))
    steps = SYSTEM.steps(tree)
    assert [(step.action, step.parent) for step in steps] == [
        (Action(Kind.APPLY, "Print"), -1),
        (Action(Kind.APPLY, "Call"), 0),
        (Action(Kind.TOKEN, "f"), 1),
        (Action(Kind.APPLY, "Nothing"), 1),
        (REDUCE, 1),
        (Action(Kind.APPLY, "Nothing"), 0),
        (REDUCE, 0),
        (REDUCE, 0),
    ]
    assert SYSTEM.tree(step.action for step in steps) == tree


@pytest.mark.parametrize(
    "tree",
    [
        NOTHING,
        Tree("Print", ((), ())),
        Tree("Print", (("token",), ())),
        Tree("Print", ((NOTHING,), ("a", "b"))),
        Tree("Print", ((NOTHING,), (NOTHING,))),
        Tree("Print", ((Tree("Unknown"),), ())),
    ],
)
def test_a_tree_outside_the_grammar_is_refused(tree):
    with pytest.raises(ProgramError):
        SYSTEM.steps(tree)
