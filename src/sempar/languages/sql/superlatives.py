"""SQL's long way to ask for the rows with the highest or lowest value, as one clause.

    ... FROM t WHERE price = (SELECT max(price) FROM t WHERE kind = 'tea') AND kind = 'tea'

has the clauses `Highest(price)` and `Where(kind = 'tea')`, so a parser says each thing once.
"""

from collections.abc import Iterator, Sequence

from sempar.grammar import Tree, Value

_AGGREGATES = {"Highest": "Max", "Lowest": "Min"}


def abbreviate(sources: Sequence[Value], clauses: Sequence[Tree]) -> list[Tree]:
    for position, clause in enumerate(clauses):
        match clause:
            case Tree("Where", ((Tree("Equal", (key, (Tree("Subquery", ((Tree() as inner,),)),))),),)):
                others = [*clauses[:position], *clauses[position + 1 :]]
                for name in _AGGREGATES:
                    if inner == _extreme(name, key, sources, others):
                        return [Tree(name, (key,)), *others]
    return list(clauses)


def spell_out(sources: Sequence[Value], clauses: Sequence[Tree]) -> Iterator[Tree]:
    for clause in clauses:
        if clause.constructor in _AGGREGATES:
            (key,) = clause.fields
            inner = Tree("Subquery", ((_extreme(clause.constructor, key, sources, clauses),),))
            yield Tree("Where", ((Tree("Equal", (key, (inner,))),),))
        else:
            yield clause


def _extreme(name: str, key: Sequence[Value], sources: Sequence[Value], clauses: Sequence[Tree]) -> Tree:
    conditions = tuple(clause for clause in clauses if clause.constructor == "Where")
    return Tree("Select", (tuple(sources), (Tree(_AGGREGATES[name], (tuple(key),)),), conditions))
