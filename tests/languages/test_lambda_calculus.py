import pytest
from hypothesis import given
from hypothesis import strategies as st

from sempar.data.check import check
from sempar.data.dataset import load_dataset
from sempar.errors import ProgramError
from sempar.grammar import TransitionSystem, Tree
from sempar.languages import get_language

LAMBDA = get_language("lambda")
SYSTEM = TransitionSystem(LAMBDA.grammar)
TOKENS = ["$0", "$1", "e", "x:t", "and", "count", "Not", "=", "("]


def trees(type_name, depth):
    if type_name != "expr":
        return st.sampled_from([token for token in TOKENS if LAMBDA.accepts(type_name, token)])

    def tree(rule):
        fields = (
            st.lists(trees(field.type, depth - 1), min_size=1, max_size=2 if field.cardinality else 1)
            for field in rule.fields
        )
        return st.tuples(*fields).map(lambda values: Tree(rule.name, tuple(map(tuple, values))))

    rules = list(LAMBDA.grammar.constructors.values())
    return st.sampled_from(rules if depth else rules[:2]).flatmap(tree)


@given(trees("expr", 3))
def test_every_tree_prints_as_a_program_that_round_trips(tree):
    text = LAMBDA.unparse(tree)
    actions = [step.action for step in SYSTEM.steps(LAMBDA.parse(text))]
    assert LAMBDA.unparse(SYSTEM.tree(actions)) == text


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        ("size a", "(size a)", True),
        ("(and (p $0) (or (q $0) (r $0)))", "( and ( or ( r $0 ) ( q $0 ) ) ( p $0 ) )", True),
        ("(and (p $0) (p $0))", "(and (p $0))", False),
        ("(> a b)", "(> b a)", False),
        ("(count $0 (p $0))", "(count $1 (p $1))", False),
    ],
)
def test_sameness(left, right, same):
    assert (LAMBDA.key(left) == LAMBDA.key(right)) == same


@pytest.mark.parametrize(
    "text", ["", "()", "(a b", "(a b))", "(a b) (c d)", "((a b) c)", "(a " * 101 + ")" * 101]
)
def test_what_is_not_a_program_is_refused(text):
    with pytest.raises(ProgramError):
        LAMBDA.parse(text)


@pytest.mark.parametrize("name", ["geo", "atis"])
def test_every_benchmark_reference_round_trips(data_folder, name):
    assert check(load_dataset(name), LAMBDA).faults == ()
