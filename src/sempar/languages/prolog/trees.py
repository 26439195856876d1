"""Terms as trees of an ASDL grammar, and back."""

import re

from sempar.errors import ProgramError
from sempar.grammar import Field, Grammar, Tree, Value
from sempar.languages.base import MAX_NESTING
from sempar.languages.prolog.lexer import NUMBER
from sempar.languages.prolog.quoting import to_words, unescape
from sempar.languages.prolog.reader import TOO_DEEP
from sempar.languages.prolog.terms import ANYTHING, NEGATION, Sort, Term

# Compound can build any compound term. The shapes spare the common ones an action for each argument.
ASDL = """
term = shape
     | Compound(predicate name, term+ arguments)
     | And(term first, term+ rest)
     | Not(term goal)
     | Variable(variable name)
     | Anything
     | Name(word* words)
     | String(word* words)
     | Number(number value)
     | List(term* items)
     | OpenList(term+ items, term tail)
shape = Property(predicate name, variable subject)
      | Relation(predicate name, variable subject, variable object)
      | Scope(predicate name, variable subject, term body)
      | Aggregate(predicate name, variable subject, term body, variable result)
      | Ranking(predicate name, variable subject, variable object, term body)
      | Entity(predicate name, word+ words)
      | QualifiedEntity(predicate name, word+ words, term qualifier)
"""

_GRAMMAR = Grammar(ASDL)
_SHAPES = {name: _GRAMMAR.constructors[name].fields[1:] for name in _GRAMMAR.types["shape"]}
_CONTAINERS = {"And": Sort.CONJUNCTION, "List": Sort.LIST, "OpenList": Sort.OPEN_LIST}
# A predicate's token starts with an underscore, so it is never taken for a word of the utterance.
_TOKENS = {
    "predicate": re.compile("_.*", re.DOTALL),
    "variable": re.compile("[A-Z][0-9]*"),
    "number": re.compile(f"-?{NUMBER}"),
    "word": re.compile(r"[^\s_]\S*"),
}


def accepts(primitive: str, token: str) -> bool:
    if not _TOKENS[primitive].fullmatch(token):
        return False
    try:
        return primitive != "word" or bool(unescape(token))
    except ProgramError:
        return False


def to_tree(term: Term) -> Tree:
    sort, name, args = term
    match sort:
        case Sort.VARIABLE:
            return Tree("Anything") if term == ANYTHING else Tree("Variable", ((name,),))
        case Sort.NUMBER:
            return Tree("Number", ((name,),))
        case Sort.ATOM | Sort.STRING:
            return Tree("Name" if sort is Sort.ATOM else "String", (tuple(to_words(name)),))
        case Sort.COMPOUND if not term.is_call(NEGATION, 1):
            return _compound(f"_{name}", args)
    children = tuple(map(to_tree, args))
    match sort:
        case Sort.CONJUNCTION:
            return Tree("And", (children[:1], children[1:]))
        case Sort.OPEN_LIST:
            return Tree("OpenList", (children[:-1], children[-1:]))
    return Tree("List" if sort is Sort.LIST else "Not", (children,))


def _compound(predicate: str, args: tuple[Term, ...]) -> Tree:
    for shape, fields in _SHAPES.items():
        if len(fields) == len(args) and all(map(_fits, fields, args)):
            return Tree(shape, ((predicate,), *map(_to_field, fields, args)))
    return Tree("Compound", ((predicate,), tuple(map(to_tree, args))))


def _fits(field: Field, term: Term) -> bool:
    if field.type == "word":
        return term.sort is Sort.ATOM and term.name != ""
    return field.type == "term" or term.is_variable


def _to_field(field: Field, term: Term) -> tuple[Value, ...]:
    tree = to_tree(term)
    return (tree,) if field.type == "term" else tree.fields[0]


def to_term(tree: Tree, depth: int = 1) -> Term:
    if depth > MAX_NESTING:
        raise ProgramError(TOO_DEEP)
    functor = NEGATION  # Not is the only compound that names no predicate
    parts: list[Term] = []
    for field, values in zip(_GRAMMAR.constructors[tree.constructor].fields, tree.fields, strict=True):
        text = " ".join([value for value in values if isinstance(value, str)])
        match field.type:
            case "predicate":
                functor = text[1:]
            case "word":
                parts.append(Term(Sort.STRING if tree.constructor == "String" else Sort.ATOM, unescape(text)))
            case "variable" | "number":
                parts.append(Term(Sort[field.type.upper()], text))
            case _:
                parts += [to_term(value, depth + 1) for value in values if isinstance(value, Tree)]
    match tree.constructor:
        case "Anything":
            return ANYTHING
        case "Variable" | "Name" | "String" | "Number":
            return parts[0]
        case container if container in _CONTAINERS:
            return Term(_CONTAINERS[container], args=tuple(parts))
    return Term(Sort.COMPOUND, functor, tuple(parts))
