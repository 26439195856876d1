"""ASDL grammars, typed trees, and the transition system that builds a tree one action at a time."""

from sempar.grammar.asdl import Constructor, Field, Grammar
from sempar.grammar.transitions import DONE, REDUCE, Action, Kind, Step, TransitionSystem
from sempar.grammar.tree import Tree, Value

__all__ = [
    "DONE",
    "REDUCE",
    "Action",
    "Constructor",
    "Field",
    "Grammar",
    "Kind",
    "Step",
    "TransitionSystem",
    "Tree",
    "Value",
]
